import type { Clock } from '../../base/clock.ts';
import { BridgeError, messageOf } from '../../base/errors.ts';
import type { CommitLog } from '../../shuffle/commit/commit-log.ts';
import { groupsToMerge, type Merge, outputOf } from '../../shuffle/commit/merges.ts';
import { laneNumber, type Tag } from '../../shuffle/messages.ts';
import { Merger } from './merger.ts';
import type { FetchingTask } from './segment-loader.ts';

/** After this long the reducer that claimed a merge is taken for dead. */
export const MERGE_WAIT_MS = 30_000;
/** About as long as a claim takes to be seen. In each turn, twice as many reducers may claim as in the one before. */
const TURN_MS = 100;

/** What a reducer can read now of the maps that it lacks. */
export interface Readable {
  merged: Map<Merge, Tag[]>;
  originals: Tag[];
}

/** One reducer's part in its lane's merges. */
export class MergeTurns {
  readonly #task: FetchingTask;
  readonly #log: CommitLog;
  readonly #clock: Clock;
  readonly #lane: number;
  readonly #merger: Merger;
  /** By id: when each unfinished merge was first seen. */
  readonly #awaited = new Map<string, number>();
  #unclaimedSince: number | undefined;
  #claims = 0;

  constructor(task: FetchingTask, log: CommitLog, clock: Clock) {
    this.#task = task;
    this.#log = log;
    this.#clock = clock;
    this.#lane = laneNumber(task.assignment.shuffle, task.start.number);
    this.#merger = new Merger(task, clock);
  }

  async readable(missing: Tag[]): Promise<Readable> {
    const byMerge = new Map<Merge, Tag[]>();
    for (const tag of missing) {
      const merge = this.#log.state.merges.of(this.#lane, tag);
      if (merge && !byMerge.get(merge)?.push(tag)) byMerge.set(merge, [tag]);
    }
    const readable: Readable = { merged: new Map(), originals: [] };
    for (const [merge, tags] of byMerge) {
      if (merge.state === 'stored') readable.merged.set(merge, tags);
      else if (merge.state !== 'claimed' || (await this.#isLate(merge.id))) readable.originals.push(...tags);
    }
    return readable;
  }

  /** Does one merge if there is one to do. Returns for how long there is nothing to do, unless the log has news. */
  async takeTurn(missing: Tag[], isLast: boolean): Promise<number> {
    const { assignment, start } = this.#task;
    const { reducers, lanes } = assignment.shuffle;
    const unclaimed = missing.filter((tag) => !this.#log.state.merges.of(this.#lane, tag));
    const width = Math.ceil(reducers / lanes);
    // Each group has a queue of its own, so that the reducers do not all reach for the same one.
    const place = ([{ map }]: Tag[]): number => (Math.floor(start.number / lanes) + map) % width;
    const [group] = groupsToMerge(unclaimed, assignment.shuffle, isLast).sort((a, b) => place(a) - place(b));
    if (!group) {
      this.#unclaimedSince = undefined;
      return Number.POSITIVE_INFINITY;
    }
    this.#unclaimedSince ??= this.#clock.monotonic();
    const waitMs = this.#unclaimedSince + TURN_MS * Math.log2(1 + place(group)) - this.#clock.monotonic();
    if (waitMs <= 0) await this.#merge(group);
    return Math.max(0, Math.ceil(waitMs));
  }

  /** Sends every reducer to the originals, which show whether anything is lost for good. */
  async giveUp(merge: string, error: unknown): Promise<void> {
    if (!(error instanceof BridgeError)) throw error;
    console.error(`mrbridge: the merge ${merge} is given up, and the maps' own segments are read. ${messageOf(error)}`);
    await this.#log.publish({ type: 'unmerged', merge, because: 'lost' });
    await this.#log.catchUp();
  }

  async #merge(tags: Tag[]): Promise<void> {
    const merge = `${this.#task.start.attempt}-${this.#claims++}`;
    await this.#log.publish({ type: 'merging', merge, lane: this.#lane, outputs: tags.map(outputOf) });
    await this.#log.catchUp();
    if (this.#log.state.merges.of(this.#lane, tags[0])?.id !== merge) return;
    try {
      await this.#log.publish(await this.#merger.merge(merge, tags));
      await this.#log.catchUp();
    } catch (error) {
      await this.giveUp(merge, error);
    }
  }

  async #isLate(merge: string): Promise<boolean> {
    const since = this.#awaited.get(merge) ?? this.#clock.monotonic();
    this.#awaited.set(merge, since);
    if (this.#clock.monotonic() - since < MERGE_WAIT_MS) return false;
    await this.#log.publish({ type: 'unmerged', merge, because: 'late' });
    return true;
  }
}
