import type { Ask, ClientMessage } from '../hadoop/client/protocol.ts';
import type { Family } from '../hadoop/family.ts';
import type { Master } from '../hadoop/master.ts';
import type { Counters } from '../job/outcome.ts';

export type JobStatus = ClientMessage<'status'>;
export type QueueState = ClientMessage<'queue'>;

export interface FailedAttempt {
  attempt: string;
  /** The web address of the worker that ran it. */
  web: string;
  /** Hadoop's account of the failure. */
  details: string;
}

/** A submitted job, as its master sees it. JobRemote.java answers. */
export class RemoteJob {
  readonly id: string;
  readonly master: Master;
  readonly #ask: Ask;
  readonly #family: Family;
  readonly #onlyThroughClient: boolean;
  #eventsSeen = 0;

  /** `onlyThroughClient` is for a job that `master` does not have, or will not tell this login about. */
  constructor(ask: Ask, id: string, master: Master, family: Family, onlyThroughClient = false) {
    this.#ask = (name, details, signal) => ask(name, { ...details, job: id }, signal);
    this.id = id;
    this.master = master;
    this.#family = family;
    this.#onlyThroughClient = onlyThroughClient;
  }

  async status(): Promise<JobStatus> {
    const status = await this.#ask('status');
    if (status.end !== 'succeeded' || this.#family.clientKnowsOutcome) return status;
    const end = this.#onlyThroughClient ? (await this.#ask('listed')).end : await this.master.stateOf(this.id);
    return end === 'failed' || end === 'killed' ? { ...status, end } : status;
  }

  /** Why the job has failed or is about to. Empty or "NA" if it is not. */
  async reason(): Promise<string> {
    return (await this.#ask('status', { about: 'reason' })).reason ?? '';
  }

  /** Hadoop's completion events since this last succeeded. */
  async newEvents(): Promise<ClientMessage<'event'>[]> {
    const all: ClientMessage<'event'>[] = [];
    for (;;) {
      const events = Object.values((await this.#ask('events', { from: this.#eventsSeen + all.length })).event);
      if (events.length === 0) break;
      for (const event of events) all.push(event);
    }
    this.#eventsSeen += all.length;
    return all;
  }

  async detailsOf(attempt: string): Promise<string> {
    return (await this.#ask('diagnostics', { about: attempt })).text;
  }

  /** The progress of each reduce task. */
  async reducers(): Promise<number[]> {
    return (await this.#ask('reducers')).progress.split(' ').flatMap((each) => (each ? Number(each) || 0 : []));
  }

  async counters(): Promise<Counters> {
    // Users name their own counters, so no name may meet Object's prototype.
    const counters: Counters = Object.create(null);
    for (const { group, name, value } of Object.values((await this.#ask('counters')).counter)) {
      counters[group] ??= Object.create(null);
      counters[group][name] = BigInt(value);
    }
    return counters;
  }

  queue(): Promise<QueueState> {
    return this.#ask('queue');
  }

  async kill(): Promise<void> {
    await this.#ask('kill');
  }
}
