import type { JobEnd, Master } from '../hadoop/master.ts';
import type { Counters } from './events.ts';
import { prefixed, type Submitter } from './submitter.ts';

export interface JobStatus {
  map: number;
  reduce: number;
  end?: JobEnd;
  reason?: string;
}

export interface FailedAttempt {
  attempt: string;
  /** The web address of the worker that ran it. */
  web: string;
  /** Hadoop's account of the failure. */
  details: string;
}

export interface QueueState {
  ahead: number;
  workers: number;
  /** Tasks of this job that have been launched, and the cluster's free slots. */
  launched: { map: number; reduce: number };
  free: { map: number; reduce: number };
}

/** A submitted job, as its master sees it. JobRemote.java answers. */
export class RemoteJob {
  readonly id: string;
  readonly #submitter: Submitter;
  readonly #witness: Master | undefined;
  #eventsSeen = 0;

  /** Where there is a `witness`, it has the last word on a job that Hadoop's client calls a success. */
  constructor(submitter: Submitter, id: string, witness?: Master) {
    this.#submitter = submitter;
    this.id = id;
    this.#witness = witness;
  }

  async status(): Promise<JobStatus> {
    const answer = await this.#submitter.ask('status');
    const claimed = (answer.get('end') ?? undefined) as JobEnd | undefined;
    const witnessed = claimed === 'succeeded' ? await this.#witness?.stateOf(this.id) : undefined;
    const end = witnessed === 'failed' || witnessed === 'killed' ? witnessed : claimed;
    return {
      map: Number(answer.get('map')),
      reduce: Number(answer.get('reduce')),
      end,
      reason: answer.get('reason') ?? undefined,
    };
  }

  /** The attempts that have failed since this was last called. */
  async newFailures(): Promise<FailedAttempt[]> {
    const failures: FailedAttempt[] = [];
    for (;;) {
      const events = prefixed(await this.#submitter.ask('events', { from: String(this.#eventsSeen) }), 'event:');
      if (events.length === 0) return failures;
      this.#eventsSeen += events.length;
      for (const event of events.map(([, text]) => new URLSearchParams(text))) {
        if (!event.get('status')?.endsWith('FAILED')) continue;
        const attempt = event.get('attempt') ?? '';
        const details = (await this.#submitter.ask('diagnostics', { attempt })).get('text') ?? '';
        failures.push({ attempt, web: event.get('web') ?? '', details });
      }
    }
  }

  async counters(): Promise<Counters> {
    // Users name their own counters, so no name may meet Object's prototype.
    const counters: Counters = Object.create(null);
    for (const [, text] of prefixed(await this.#submitter.ask('counters'), 'counter:')) {
      const { group, name, value } = Object.fromEntries(new URLSearchParams(text));
      counters[group] ??= Object.create(null);
      counters[group][name] = BigInt(value);
    }
    return counters;
  }

  async queue(): Promise<QueueState> {
    const answer = await this.#submitter.ask('queue');
    const number = (name: string): number => Number(answer.get(name));
    return {
      ahead: number('ahead'),
      workers: number('workers'),
      launched: { map: number('TOTAL_LAUNCHED_MAPS'), reduce: number('TOTAL_LAUNCHED_REDUCES') },
      free: { map: number('freeMapSlots'), reduce: number('freeReduceSlots') },
    };
  }

  async kill(): Promise<void> {
    await this.#submitter.ask('kill');
  }
}
