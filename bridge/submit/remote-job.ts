import type { ClientMessage } from '../hadoop/client-protocol.ts';
import type { Family } from '../hadoop/family.ts';
import type { Master } from '../hadoop/master.ts';
import type { Counters } from './events.ts';
import type { Submitter } from './submitter.ts';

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
  readonly #submitter: Submitter;
  readonly #family: Family;
  #eventsSeen = 0;

  constructor(submitter: Submitter, id: string, master: Master, family: Family) {
    this.#submitter = submitter;
    this.id = id;
    this.master = master;
    this.#family = family;
  }

  async status(): Promise<JobStatus> {
    const status = await this.#submitter.ask('status');
    if (status.end !== 'succeeded' || this.#family.clientKnowsOutcome) return status;
    const end = await this.master.stateOf(this.id);
    return end === 'failed' || end === 'killed' ? { ...status, end } : status;
  }

  /** The attempts that have failed since this last succeeded, without Hadoop's account of each. */
  async newFailures(): Promise<Omit<FailedAttempt, 'details'>[]> {
    const failures: Omit<FailedAttempt, 'details'>[] = [];
    for (let from = this.#eventsSeen; ; ) {
      const events = Object.values((await this.#submitter.ask('events', { from })).event);
      if (events.length === 0) {
        this.#eventsSeen = from;
        return failures;
      }
      from += events.length;
      for (const { attempt, web = '', status } of events)
        if (status.endsWith('FAILED')) failures.push({ attempt, web });
    }
  }

  async detailsOf(attempt: string): Promise<string> {
    return (await this.#submitter.ask('diagnostics', { about: attempt })).text;
  }

  async counters(): Promise<Counters> {
    // Users name their own counters, so no name may meet Object's prototype.
    const counters: Counters = Object.create(null);
    for (const { group, name, value } of Object.values((await this.#submitter.ask('counters')).counter)) {
      counters[group] ??= Object.create(null);
      counters[group][name] = BigInt(value);
    }
    return counters;
  }

  queue(): Promise<QueueState> {
    return this.#submitter.ask('queue');
  }

  /** What is in its output folder now. */
  async outputFiles(signal?: AbortSignal): Promise<Record<string, string>> {
    return (await this.#submitter.ask('files', { about: 'output' }, signal)).stamp;
  }

  /** Only for a job that has ended, and made its output folder itself. */
  async discardOutput(): Promise<void> {
    await this.#submitter.ask('discard');
  }

  async kill(): Promise<void> {
    await this.#submitter.ask('kill');
  }
}
