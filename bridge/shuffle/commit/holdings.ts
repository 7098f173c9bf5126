import { addDigests, type Digest, sameDigest } from '../../records/format/digest.ts';
import type { Tag } from '../messages.ts';
import type { CommitState } from './commit-state.ts';

/** What a reducer leaves with its output. Accounts.java lets the job commit only if all of them add up. */
export interface Account {
  /** The records that this reducer was given. */
  received: Digest;
  /** The records of the whole job, by the tags that it read. */
  tagged: Digest;
}

/** Which map outputs one reducer holds, and whether they are still those that count. It does no I/O. */
export class Holdings {
  readonly #held = new Map<number, Account>();
  #buckets: string | undefined;
  #hasFragment = false;

  get size(): number {
    return this.#held.size;
  }

  has(map: number): boolean {
    return this.#held.has(map);
  }

  add(tag: Tag, buckets: number[], received: Digest): void {
    this.#buckets ??= buckets.join();
    this.#held.set(tag.map, { received, tagged: tag.digest });
  }

  /** Part of a map was taken in before the rest proved lost. Its next attempt may cut its segments elsewhere. */
  addFragment(): void {
    this.#hasFragment = true;
  }

  /** Whether the reducer must start over. Every map must be settled. A map that was made again alike is no reason. */
  isStale(state: CommitState, buckets: number[]): boolean {
    if (this.#hasFragment) return true;
    if (this.#buckets !== undefined && this.#buckets !== buckets.join()) return true;
    return [...this.#held].some(([map, { tagged }]) => {
      const tag = state.winners.get(map);
      return !tag || !sameDigest(tag.digest, tagged);
    });
  }

  account(): Account {
    const all = [...this.#held.values()];
    return {
      received: addDigests(all.map(({ received }) => received)),
      tagged: addDigests(all.map(({ tagged }) => tagged)),
    };
  }
}
