import { BridgeError, messageOf } from '../base/errors.ts';
import { bodyText } from '../base/http.ts';
import { hadoopClient } from '../config/hadoop.ts';
import { loadClusterSettings } from '../config/settings.ts';
import { unparsed } from '../diagnosis/causes/job.ts';
import { diagnoseRefusal } from '../diagnosis/diagnosis.ts';
import type { FileRange } from '../diagnosis/pieces.ts';
import { type Answer, CLIENT, type ClientMessage } from '../hadoop/client/protocol.ts';
import type { Submitter } from '../hadoop/client/submitter.ts';
import { faultIn } from '../hadoop/hdfs/faults.ts';
import { ownClientAt } from '../hadoop/hdfs/own-client.ts';
import { assertClusterAnswers } from '../hadoop/reachability.ts';
import { familyOf } from '../hadoop/versions.ts';
import { startSubmitter } from '../submit/submitter.ts';

/** Reads a job's files through Hadoop's own client, which is started when it is first needed and submits nothing. */
export class JobFiles {
  readonly #home: string;
  readonly #job: { args: string[]; cwd: string };
  readonly #signal: AbortSignal;
  #started: Promise<Submitter> | undefined;
  #submitter: Submitter | undefined;

  constructor(home: string, job: { args: string[]; cwd: string }, signal: AbortSignal) {
    this.#home = home;
    this.#job = job;
    this.#signal = signal;
  }

  /** The size of each input file, by path. */
  async input(): Promise<Map<string, number>> {
    const { stamp } = await this.#ask('files', { about: 'input' });
    return new Map(Object.entries(stamp).map(([path, sizeAndTime]) => [path, Number.parseInt(sizeAndTime, 10)]));
  }

  /** The output folder's URI, and that of each file below it. */
  async output(): Promise<{ folder: string; paths: string[] }> {
    const { stamp } = await this.#ask('files', { about: 'output' });
    const [folder, ...paths] = Object.keys(stamp).sort();
    return { folder, paths: paths.filter((path) => stamp[path] !== 'folder') };
  }

  async discardOutput(): Promise<void> {
    await this.#ask('discard', { about: 'output' });
  }

  /** A file as "hadoop fs -text" shows it. */
  async *text(path: string, signal: AbortSignal): AsyncGenerator<Buffer> {
    const send = ownClientAt(await this.#ask('fileServer', { about: path }));
    try {
      const response = await send({ text: path }, { signal });
      if (response.statusCode !== 200) throw faultIn(response, await bodyText(response));
      yield* response;
    } catch (error) {
      signal.throwIfAborted();
      const next = 'Check that "mrbridge fs -text" can.';
      throw new BridgeError('UNREACHABLE', `Hadoop could not read ${path}: ${messageOf(error)}. ${next}`);
    }
  }

  /** Adds to a file what a mapper is given of a range, or its first `limit` records, and returns how many that is. */
  async appendSplit({ path, start, length }: FileRange, to: string, limit = 0): Promise<number> {
    return (await this.#ask('split', { about: `${path}:${start}+${length}`, to, from: limit })).records;
  }

  async fetch(uri: string, to: string): Promise<void> {
    await this.#ask('fetch', { about: uri, to });
  }

  close(): void {
    this.#submitter?.link.close();
  }

  async #ask<Name extends 'files' | 'split' | 'fetch' | 'discard' | 'fileServer'>(
    ask: Name,
    details: Partial<ClientMessage<'question'>>,
  ): Promise<Answer<Name>> {
    this.#started ??= this.#start();
    return (await this.#started).ask(ask, details, this.#signal).catch((error) => {
      this.#signal.throwIfAborted();
      const job = unparsed(familyOf(loadClusterSettings(this.#home)));
      const { cause, nextStep } = diagnoseRefusal(messageOf(error), undefined, job);
      throw new BridgeError('NOT_FOUND', `Hadoop could not read ${details.about}: ${cause} ${nextStep}`);
    });
  }

  async #start(): Promise<Submitter> {
    const settings = loadClusterSettings(this.#home);
    const { args, cwd } = this.#job;
    let printed = '';
    this.#submitter = startSubmitter(await hadoopClient(settings, () => {}), familyOf(settings), args, cwd, (event) => {
      if (event.type === 'printed') printed += event.text;
    });
    const [form] = await Promise.all([this.#submitter.link.receive(), assertClusterAnswers(settings)]);
    if (form?.type === 'parsed') return this.#submitter;
    const why = form?.as(CLIENT.failure).error ?? printed.split(/^Usage/m)[0].trim();
    throw new BridgeError('BAD_CONFIG', `Hadoop does not take the job's arguments: ${why}\nMend that, and try again.`);
  }
}
