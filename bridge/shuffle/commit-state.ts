import { parseAttempt } from '../hadoop/ids.ts';
import type { Shuffle, ShuffleMessage, Submitted } from './messages.ts';

/**
 * What a commit log says so far. It depends on the order of the messages alone, so all who have read equally far
 * agree on it. docs/commit-protocol.md gives the rules.
 */
export class CommitState {
  shuffle: Shuffle | undefined;
  submitted: Omit<Submitted, 'type'> | undefined;
  /** For each map that is settled, the attempt whose output counts; undefined for one that has a tombstone. */
  readonly winners = new Map<number, string | undefined>();

  /** Returns whether the message counts. Of each map's tags and tombstones only the first does. */
  apply(message: ShuffleMessage): boolean {
    if (message.type === 'opened') this.shuffle ??= message.run;
    if (message.type === 'submitted') this.submitted = { job: message.job, name: message.name, maps: message.maps };
    if (message.type !== 'tag' && message.type !== 'tombstone') return true;
    if (this.winners.has(message.map)) return false;
    const attempt = message.type === 'tag' ? message.attempt : undefined;
    this.winners.set(message.map, attempt);
    // A client that died just after submitting wrote no job id, but every tag names its job.
    const job = parseAttempt(attempt ?? '')?.job;
    if (job) this.submitted ??= { job, name: '', maps: 0 };
    return true;
  }
}
