import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import type { Address } from '../base/address.ts';
import { messageOf } from '../base/errors.ts';
import { Form, writeForm } from '../base/form.ts';
import type { Logger } from '../base/logger.ts';
import { MIB } from '../base/units.ts';
import { Notifier } from '../base/waiting.ts';
import type { SchedulerNews } from '../control/messages.ts';
import { type Acknowledgement, type JobNews, PLUGIN, PLUGIN_FORMAT } from './plugin-protocol.ts';

export interface PluginListener {
  /** The news has changed, or the plugin has come or gone. */
  onNews(): void;
  onConnect(): void;
  onJob(job: JobNews): void;
  onAcknowledged(tag: Acknowledgement): void;
}

const MAX_LINE_BYTES = MIB;
/** The plugin repeats its news every second, so a link this quiet belongs to a JobTracker that is stuck or gone. */
const SILENCE_MS = 10_000;

/** The daemon's end of the scheduler plugin's link. DaemonLink.java is the other end. */
export class PluginLink {
  /** Undefined while no plugin is connected. */
  news: SchedulerNews | undefined;
  readonly #listener: PluginListener;
  readonly #cluster: string;
  readonly #log: Logger;
  readonly #server: Server = createServer({ noDelay: true }, (socket) => this.#serve(socket));
  readonly #drained = new Notifier();
  #socket: Socket | undefined;

  constructor(listener: PluginListener, cluster: string, log: Logger) {
    this.#cluster = cluster;
    this.#listener = listener;
    this.#log = log;
  }

  async listen({ host, port }: Address): Promise<void> {
    await once(this.#server.listen(port, host), 'listening');
  }

  /** Waits while the JobTracker's buffer is full. With no plugin, the tag is offered again when one connects. */
  async offerTag(job: string, map: number, attempt: string, sizes: number[]): Promise<void> {
    while (this.#socket?.writableNeedDrain) await this.#drained.wait(1000);
    this.#socket?.write(`${writeForm(PLUGIN.tag, { job, map, attempt, sizes: sizes.join() })}\n`);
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
      try {
        for (const line of lines) this.#take(socket, new Form(line));
      } catch (error) {
        this.#log.warn({ reason: messageOf(error) }, 'closed a connection to the plugin port');
        socket.destroy();
      }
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

  #take(socket: Socket, form: Form): void {
    if (socket !== this.#socket) this.#greet(socket, form);
    else if (form.type === 'job') this.#listener.onJob(form.as(PLUGIN.job));
    else if (form.type === 'ack') this.#listener.onAcknowledged(form.as(PLUGIN.ack));
    else if (form.type === 'news') {
      const news = form.as(PLUGIN.news);
      if (JSON.stringify(news) === JSON.stringify(this.news)) return;
      this.news = news;
      this.#listener.onNews();
    }
  }

  #greet(socket: Socket, form: Form): void {
    const hello = form.type === 'hello' ? form.as(PLUGIN.hello) : undefined;
    if (hello?.format !== PLUGIN_FORMAT)
      throw new Error(`it is not a scheduler plugin of format ${PLUGIN_FORMAT}; upgrade it`);
    if (hello.cluster !== undefined && hello.cluster !== this.#cluster)
      throw new Error(`its JobTracker belongs to the cluster ${hello.cluster}, not ${this.#cluster}`);
    // A JobTracker that has restarted has closed its old link, or that falls silent and is closed here.
    if (this.#socket) throw new Error('a scheduler plugin is connected already');
    this.#socket = socket;
    this.#log.info('the scheduler plugin has connected');
    this.#listener.onConnect();
  }
}
