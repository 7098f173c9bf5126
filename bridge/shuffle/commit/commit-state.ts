import { haveSameMaster, parseAttempt } from '../../hadoop/ids.ts';
import type { Kept, Revocation, Shuffle, ShuffleMessage, Submitted, Tag } from '../messages.ts';
import { Compactions } from './compactions.ts';

/**
 * What a commit log says so far. It depends on the order of the messages alone, so all who have read equally far
 * agree on it. docs/commit-protocol.md gives the rules.
 */
export class CommitState {
  shuffle: Shuffle | undefined;
  submitted: Omit<Submitted, 'type'> | undefined;
  /** The reducer of each bucket, once a balanced job has settled that. */
  bucketOwners: number[] | undefined;
  kept: Kept | undefined;
  /** The tag that counts, for each map that has one. */
  readonly winners = new Map<number, Tag>();
  readonly compactions = new Compactions();
  readonly #epochs = new Map<number, number>();

  epochOf(map: number): number {
    return this.#epochs.get(map) ?? 0;
  }

  tags(): Tag[] {
    return [...this.winners.values()];
  }

  /**
   * Whether an attempt that starts now may skip its mapper. Hadoop is running the map again, so it may have dropped the
   * side files of the attempt that tagged, and a new master may have had the job's committer undo anything else.
   */
  sparesMapper(map: number, attempt: string): boolean {
    const tag = this.winners.get(map);
    return tag !== undefined && !tag.sideFiles && haveSameMaster(tag.attempt, attempt);
  }

  /**
   * The epoch of an attempt that starts now. Its tag replaces the standing one if either has side files, so that files
   * and records are of one attempt.
   */
  epochToTag(map: number, sideFiles: boolean): number {
    const winner = this.winners.get(map);
    const replaces = winner && (winner.sideFiles || sideFiles);
    return this.epochOf(map) + (replaces ? 1 : 0);
  }

  /** Whether the map's output goes with what else Hadoop keeps of the attempt that it calls successful. */
  goesWith(map: number, succeeded: string): boolean {
    const tag = this.winners.get(map);
    return tag !== undefined && (!tag.sideFiles || tag.attempt === succeeded);
  }

  /** Returns whether the message counts. One of an unknown type changes nothing. */
  apply(message: ShuffleMessage): boolean {
    switch (message.type) {
      case 'opened':
        this.shuffle ??= message.shuffle;
        return true;
      case 'submitted':
        // A reader without the key cannot tell a forgery, and deletion goes by this job.
        if (this.submitted && this.submitted.job !== message.job) return false;
        this.submitted = { job: message.job, name: message.name, maps: message.maps };
        return true;
      case 'tag':
        return this.#tag(message);
      case 'revoke':
        return this.#revoke(message);
      case 'assigned':
        if (this.bucketOwners) return false;
        this.bucketOwners = message.reducers;
        return true;
      case 'merging':
      case 'merged':
      case 'unmerged':
        return this.compactions.apply(message);
      case 'kept':
        if (this.kept && this.kept.until <= message.until) return false;
        this.kept = message;
        return true;
      default:
        return true;
    }
  }

  #tag(tag: Tag): boolean {
    // A client that died just after submitting wrote no job id, but every tag names its job.
    const job = parseAttempt(tag.attempt)?.job;
    if (job) this.submitted ??= { job, name: '', maps: 0 };
    // A later epoch means that it replaces what stands, or follows a revocation that Kafka has lost.
    if (tag.epoch > this.epochOf(tag.map)) this.#open(tag.map, tag.epoch);
    if (tag.epoch < this.epochOf(tag.map)) return false;
    if (this.winners.has(tag.map)) return false;
    this.winners.set(tag.map, tag);
    return true;
  }

  #revoke({ map, epoch }: Pick<Revocation, 'map' | 'epoch'>): boolean {
    if (epoch < this.epochOf(map)) return false;
    this.#open(map, epoch + 1);
    return true;
  }

  #open(map: number, epoch: number): void {
    this.winners.delete(map);
    this.#epochs.set(map, epoch);
  }
}
