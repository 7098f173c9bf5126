import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import type { Address } from '../base/address.ts';
import type { Logger } from '../base/logger.ts';
import { MIB } from '../base/units.ts';
import { Notifier } from '../base/waiting.ts';
import type { SchedulerNews } from '../control/messages.ts';
import type { JobState } from '../hadoop/master.ts';
import type { JobFacts } from '../history/job-record.ts';

/** A job as the JobTracker sees it. */
export interface JobNews extends JobFacts {
  state: Exclude<JobState, 'unknown'>;
  /** The id of its shuffle, if it is a bridge job. */
  run: string;
  map: number;
  reduce: number;
  failures: number;
}

export interface PluginListener {
  /** The news has changed, or the plugin has come or gone. */
  onNews(): void;
  onConnect(): void;
  onJob(job: JobNews): void;
  onAcknowledged(job: string, map: number, attempt: string, sequence: number): void;
}

const FORMAT = '1';
const MAX_LINE_BYTES = MIB;
/** The plugin repeats its news every second, so a link this quiet belongs to a JobTracker that is stuck or gone. */
const SILENCE_MS = 10_000;

/** The daemon's end of the scheduler plugin's link: lines of URL-encoded fields. DaemonLink.java is the other end. */
export class PluginLink {
  /** Undefined while no plugin is connected. */
  news: SchedulerNews | undefined;
  readonly #listener: PluginListener;
  readonly #log: Logger;
  readonly #server: Server = createServer({ noDelay: true }, (socket) => this.#serve(socket));
  readonly #drained = new Notifier();
  #socket: Socket | undefined;

  constructor(listener: PluginListener, log: Logger) {
    this.#listener = listener;
    this.#log = log;
  }

  async listen({ host, port }: Address): Promise<void> {
    await once(this.#server.listen(port, host), 'listening');
  }

  /** Waits while the JobTracker's buffer is full. With no plugin, the tag is offered again when one connects. */
  async offerTag(job: string, map: number, attempt: string, sizes: number[]): Promise<void> {
    while (this.#socket?.writableNeedDrain) await this.#drained.wait(1000);
    this.#socket?.write(`${new URLSearchParams({ job, map: String(map), attempt, sizes: sizes.join() })}\n`);
  }

  close(): void {
    this.#server.close();
    this.#socket?.destroy();
    this.#socket = undefined;
  }

  #serve(socket: Socket): void {
    let unfinished = '';
    socket.setEncoding('utf8').setTimeout(SILENCE_MS, () => socket.destroy());
    socket.on('error', () => {}).on('drain', () => this.#drained.notify());
    socket.on('data', (text: string) => {
      const lines = (unfinished + text).split('\n');
      unfinished = lines.pop() ?? '';
      for (const line of lines) if (!socket.destroyed) this.#take(socket, new URLSearchParams(line));
      if (unfinished.length > MAX_LINE_BYTES) socket.destroy();
    });
    socket.on('close', () => {
      if (socket !== this.#socket) return;
      this.#log.warn('the scheduler plugin has gone; relays forward at the stock rate');
      this.#socket = undefined;
      this.news = undefined;
      this.#listener.onNews();
    });
  }

  #take(socket: Socket, fields: URLSearchParams): void {
    const text = (name: string): string => fields.get(name) ?? '';
    const number = (name: string): number => Number(fields.get(name));
    const type = text('type');
    if (socket !== this.#socket) this.#greet(socket, type === 'hello' && text('format') === FORMAT);
    else if (type === 'news') {
      const events = Object.fromEntries([...new URLSearchParams(text('events'))].map(([job, n]) => [job, Number(n)]));
      const counts = { work: number('work'), all: number('all'), trackers: number('trackers') };
      const idle = { noMaps: text('noMaps') === 'true', noReduces: text('noReduces') === 'true' };
      const news = { ...counts, ...idle, expiryMs: number('expiryMs'), events };
      if (JSON.stringify(news) === JSON.stringify(this.news)) return;
      this.news = news;
      this.#listener.onNews();
    } else if (type === 'job') {
      this.#listener.onJob({
        ...{ job: text('job'), name: text('name'), user: text('user'), run: text('run') },
        ...{ maps: number('maps'), reducers: number('reducers'), failures: number('failures') },
        ...{ state: text('state') as JobNews['state'], map: number('map'), reduce: number('reduce') },
      });
    } else if (type === 'ack')
      this.#listener.onAcknowledged(text('job'), number('map'), text('attempt'), number('sequence'));
  }

  #greet(socket: Socket, understood: boolean): void {
    if (!understood) {
      this.#log.warn(`refused a connection that is not a scheduler plugin of format ${FORMAT}`);
      socket.destroy();
      return;
    }
    const earlier = this.#socket;
    this.#socket = socket;
    earlier?.destroy();
    this.#log.info('the scheduler plugin has connected');
    this.#listener.onConnect();
  }
}
