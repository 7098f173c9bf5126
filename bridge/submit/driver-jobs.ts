import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { messageOf } from '../base/errors.ts';
import { loadClusterSettings, withJobProperties } from '../config/settings.ts';
import { ClientLink } from '../hadoop/client/link.ts';
import { CLIENT, type ClientMessage } from '../hadoop/client/protocol.ts';
import { Submitter } from '../hadoop/client/submitter.ts';
import type { JobEvent, JobResult } from '../job/events.ts';
import { describeObstacle } from '../job/obstacle.ts';
import { failedWith } from './plan/open-shuffle.ts';
import { specOfParsed } from './plan/parsed-job.ts';
import { AS_IT_IS } from './plan/swaps.ts';
import type { Fallback } from './restart.ts';
import { submitSpec } from './submit-job.ts';

/** Where one job's news goes. */
export interface JobListener {
  event(event: JobEvent): void;
  result(result: JobResult): void;
}

export interface DriverOptions {
  home: string;
  /** The driver's jar or main class, and what follows that. */
  args: string[];
  listenerFor(job: string): JobListener;
}

/** Until its greeting, a connection could be anybody's on this machine. */
const GREETING_MS = 60_000;

/** Serves a JVM's submissions, each on a loopback connection of its own. HookedJob.java is the other side. */
export class DriverJobs {
  readonly #options: DriverOptions;
  readonly #token = randomBytes(16).toString('hex');
  /** A JVM that is about to end closes its half, and waits for this one. */
  readonly #server = createServer({ noDelay: true, allowHalfOpen: true }, (socket) => this.#accept(socket));

  constructor(options: DriverOptions) {
    this.#options = options;
  }

  /** Returns the port and the token. Only the jobs keep the process running. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1').unref(), 'listening');
    return `${(this.#server.address() as AddressInfo).port}:${this.#token}`;
  }

  #accept(socket: Socket): void {
    void this.#serve(socket.setTimeout(GREETING_MS, () => socket.destroy()))
      .catch((error) => this.#options.listenerFor('').event({ type: 'warning', message: messageOf(error) }))
      .finally(() => socket.destroySoon());
  }

  async #serve(socket: Socket): Promise<void> {
    const link = new ClientLink(socket, socket, () => {});
    const greeting = await link.receive();
    if (greeting?.type !== 'answer' || greeting.as(CLIENT.answer).text !== this.#token) return;
    socket.setTimeout(0);
    const form = await link.receive();
    if (form?.type !== 'parsed') return;
    const parsed = form.as(CLIENT.parsed);
    const listener = this.#options.listenerFor(/job_\d+_\d+$/.exec(parsed.conf['mapreduce.job.dir'])?.[0] ?? '');
    const submitter = new Submitter(Object.assign(link, { exited: Promise.resolve(1), close() {} }));
    try {
      listener.result(await this.#run(submitter, parsed, listener, () => !socket.readable));
    } catch (error) {
      if (submitter.isInstructed) throw error;
      // Without settings or a login, there is no way even to follow the job.
      listener.event({
        type: 'planned',
        shuffle: 'stock',
        reason: describeObstacle(failedWith('NOT_PREPARED', error)),
      });
      submitter.instruct(AS_IT_IS);
    }
  }

  /** The settings are read for each job, since a service outlives a change to them. */
  async #run(
    submitter: Submitter,
    parsed: ClientMessage<'parsed'>,
    listener: JobListener,
    hasLeft: () => boolean,
  ): Promise<JobResult> {
    const { home, args } = this.#options;
    const [cwd, settings] = [process.cwd(), loadClusterSettings(home)];
    const spec = await specOfParsed(parsed, args, cwd, settings);
    const user = parsed.user as string;
    const request = { args, cwd, home, user, startedAt: Date.now(), signal: undefined, hasLeft, emit: listener.event };
    const onBridge = async (): Promise<JobResult | Fallback> => {
      const own = withJobProperties(settings, spec.conf.properties);
      const outcome = await submitSpec(submitter, spec, { ...request, settings: own });
      if ('obstacle' in outcome || outcome.state !== 'refused' || outcome.exitCode !== 0) return outcome;
      return { obstacle: failedWith('NOT_PREPARED', `the adapter could not be added: ${outcome.diagnosis?.cause}`) };
    };
    // Nothing of the bridge's may keep a job from Hadoop that would have run without it.
    const outcome = await onBridge().catch((error) => {
      if (submitter.isInstructed) throw error;
      return { obstacle: failedWith('NOT_PREPARED', error) };
    });
    // Only a job with a shuffle of the bridge's falls back.
    return 'state' in outcome
      ? outcome
      : (submitSpec(submitter, spec, { ...request, settings, fallback: outcome }) as Promise<JobResult>);
  }
}
