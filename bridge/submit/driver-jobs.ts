import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { messageOf } from '../base/errors.ts';
import { hadoopUser } from '../config/hadoop.ts';
import type { Settings } from '../config/schema.ts';
import { withJobProperties } from '../config/settings.ts';
import { ClientLink } from '../hadoop/client/link.ts';
import { CLIENT } from '../hadoop/client/protocol.ts';
import { Submitter } from '../hadoop/client/submitter.ts';
import type { JobEvent, JobResult } from '../job/events.ts';
import type { JobSpec } from '../job/job-spec.ts';
import { failedWith } from './plan/open-shuffle.ts';
import { specOfParsed } from './plan/parsed-job.ts';
import type { Fallback } from './restart.ts';
import { type JobRequest, submitSpec } from './submit-job.ts';

/** Where one job's news goes. */
export interface JobListener {
  event(event: JobEvent): void;
  result(result: JobResult): void;
}

export interface DriverOptions {
  home: string;
  settings: Settings;
  /** Those of "hadoop jar". */
  args: string[];
  listenerFor(job: string): JobListener;
}

/** Until its greeting, a connection could be anybody's on this machine. */
const GREETING_MS = 60_000;

function otherUser({ driver }: JobSpec, user: string): Fallback | undefined {
  return driver && driver.user !== user
    ? { obstacle: { code: 'OTHER_USER', submitter: driver.user, user } }
    : undefined;
}

/** Serves a Java program's submissions, each on a loopback connection of its own. DriverJob.java is the other side. */
export class DriverJobs {
  readonly #options: DriverOptions;
  readonly #token = randomBytes(16).toString('hex');
  readonly #server = createServer({ noDelay: true }, (socket) => this.#accept(socket));
  readonly #served = new Map<Socket, Promise<void>>();

  constructor(options: DriverOptions) {
    this.#options = options;
  }

  /** Returns the variables by which Driver.java finds its way here. */
  async listen(): Promise<NodeJS.ProcessEnv> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return { BRIDGE_DRIVER_LINK: `${(this.#server.address() as AddressInfo).port}:${this.#token}` };
  }

  /** Once the driver has ended. Resolves when each of its jobs is cleaned up or handed over. */
  async close(): Promise<void> {
    this.#server.close();
    for (const socket of this.#served.keys()) socket.end();
    await Promise.all(this.#served.values());
  }

  #accept(socket: Socket): void {
    const served = this.#serve(socket.setTimeout(GREETING_MS, () => socket.end()))
      // The driver then submits the job as it is.
      .catch((error) => this.#options.listenerFor('').event({ type: 'warning', message: messageOf(error) }))
      .finally(() => this.#served.delete(socket.destroy()));
    this.#served.set(socket, served);
  }

  async #serve(socket: Socket): Promise<void> {
    const { home, settings, args, listenerFor } = this.#options;
    const link = new ClientLink(socket, socket, () => {});
    const greeting = await link.receive();
    if (greeting?.type !== 'answer' || greeting.as(CLIENT.answer).text !== this.#token) return;
    socket.setTimeout(0);
    const parsed = await link.receive();
    if (parsed?.type !== 'parsed') return;
    const cwd = process.cwd();
    const spec = await specOfParsed(parsed.as(CLIENT.parsed), args, cwd, settings);
    const listener = listenerFor(/job_\d+_\d+$/.exec(spec.conf.get('mapreduce.job.dir') ?? '')?.[0] ?? '');
    const submitter = new Submitter(Object.assign(link, { exited: Promise.resolve(1), close() {} }));
    const user = await hadoopUser(settings);
    let isSubmitted = false;
    const emit = (event: JobEvent): void => {
      isSubmitted ||= event.type === 'submitted';
      listener.event(event);
    };
    const hasLeft = (): boolean => !socket.readable;
    const request = { args, cwd, home, user, startedAt: Date.now(), signal: undefined, hasLeft, emit };
    const run = (fallback: Fallback | undefined, own: JobRequest['settings']) =>
      submitSpec(submitter, spec, { ...request, settings: own, fallback });
    // Nothing of the bridge's may keep a job from Hadoop that would have run without it.
    let outcome: JobResult | Fallback;
    try {
      outcome = await run(otherUser(spec, user), withJobProperties(settings, spec.conf.properties));
      if ('state' in outcome && outcome.state === 'refused' && outcome.exitCode === 0)
        outcome = {
          obstacle: failedWith('NOT_PREPARED', `the adapter could not be added: ${outcome.diagnosis?.cause}`),
        };
    } catch (error) {
      if (isSubmitted) throw error;
      outcome = { obstacle: failedWith('NOT_PREPARED', error) };
    }
    if ('obstacle' in outcome) outcome = await run(outcome, settings);
    if ('state' in outcome) listener.result(outcome);
  }
}
