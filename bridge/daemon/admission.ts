import { BridgeError } from '../base/errors.ts';
import type { Master } from '../hadoop/master.ts';
import type { JobFacts, JobRecord } from '../history/job-record.ts';
import type { Caller } from './callers.ts';

export type Ownership = Pick<JobRecord, 'owner'>;

export interface AdmissionParts {
  master: Pick<Master, 'stateOf' | 'userOf'>;
  /** Whether HDFS shows, at this moment, that the key is this Hadoop user's. */
  isProven(user: string, key: string): Promise<boolean>;
  open(job: string): Ownership | undefined;
  journalled(job: string): Promise<Ownership | undefined>;
}

const MAX_PROVEN = 10_000;

/** Decides who may register a job, and so becomes the owner of its record. */
export class Admission {
  readonly #parts: AdmissionParts;
  readonly #proven = new Set<string>();

  constructor(parts: AdmissionParts) {
    this.#parts = parts;
  }

  /** False if the caller has yet to prove that it is the job's user. It throws if no proof would help. */
  async admits({ isOperator, key }: Caller, { job, user }: Pick<JobFacts, 'job' | 'user'>): Promise<boolean> {
    if (isOperator) return true;
    if (key === undefined) throw new BridgeError('REFUSED', "Only a job's own client may register it.");
    const { master, open, journalled } = this.#parts;
    const [state, submitter] = await Promise.all([master.stateOf(job), master.userOf(job)]);
    if (submitter !== user) throw new BridgeError('REFUSED', `The master has no ${job} of ${user}'s.`);
    // A job that runs, and has no session, is not the ended one of that id in the journal: the JobTracker has restarted.
    const ended = open(job) || state === 'running' ? undefined : await journalled(job);
    if (ended && ended.owner !== key) throw new BridgeError('REFUSED', `${job} has ended, and has its record.`);
    const isProven = await this.#isProven(user, key);
    const owner = open(job)?.owner ?? key;
    if (owner !== key) throw new BridgeError('REFUSED', `${job} is registered by another client.`);
    return isProven;
  }

  async #isProven(user: string, key: string): Promise<boolean> {
    const claim = `${key} ${user}`;
    if (this.#proven.has(claim)) return true;
    if (!(await this.#parts.isProven(user, key))) return false;
    if (this.#proven.size >= MAX_PROVEN) this.#proven.clear();
    this.#proven.add(claim);
    return true;
  }
}
