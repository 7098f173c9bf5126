import type { Clock } from '../../base/clock.ts';
import { BridgeError, messageOf } from '../../base/errors.ts';
import type { CommitLog } from '../../shuffle/commit/commit-log.ts';
import { type Compaction, groupsToCompact, outputOf } from '../../shuffle/commit/compactions.ts';
import { laneNumber, type Tag } from '../../shuffle/messages.ts';
import { Compactor } from './compactor.ts';
import type { FetchingTask } from './segment-loader.ts';

/** After this long the reducer that claimed a compaction is taken for dead. */
export const COMPACTION_WAIT_MS = 30_000;
/** About as long as a claim takes to be seen. In each turn, twice as many reducers may claim as in the one before. */
const TURN_MS = 100;

/** What a reducer can read now of the maps that it lacks. */
export interface Readable {
  compacted: Map<Compaction, Tag[]>;
  originals: Tag[];
}

/** One reducer's part in its lane's compactions. */
export class CompactionTurns {
  readonly #task: FetchingTask;
  readonly #log: CommitLog;
  readonly #clock: Clock;
  readonly #lane: number;
  readonly #compactor: Compactor;
  /** By id: when each unfinished compaction was first seen. */
  readonly #awaited = new Map<string, number>();
  #unclaimedSince: number | undefined;
  #claims = 0;

  constructor(task: FetchingTask, log: CommitLog, clock: Clock) {
    this.#task = task;
    this.#log = log;
    this.#clock = clock;
    this.#lane = laneNumber(task.config.shuffle, task.start.number);
    this.#compactor = new Compactor(task, clock);
  }

  async readable(missing: Tag[]): Promise<Readable> {
    const byCompaction = new Map<Compaction, Tag[]>();
    for (const tag of missing) {
      const compaction = this.#log.state.compactions.of(this.#lane, tag);
      if (compaction && !byCompaction.get(compaction)?.push(tag)) byCompaction.set(compaction, [tag]);
    }
    const readable: Readable = { compacted: new Map(), originals: [] };
    for (const [compaction, tags] of byCompaction) {
      if (compaction.state === 'stored') readable.compacted.set(compaction, tags);
      else if (compaction.state !== 'claimed' || (await this.#isLate(compaction.id))) readable.originals.push(...tags);
    }
    return readable;
  }

  /** Does one compaction if there is one to do. Returns for how long there is nothing to do, unless the log has news. */
  async takeTurn(missing: Tag[], isLast: boolean): Promise<number> {
    const { config, start } = this.#task;
    const { reducers, lanes } = config.shuffle;
    const unclaimed = missing.filter((tag) => !this.#log.state.compactions.of(this.#lane, tag));
    const width = Math.ceil(reducers / lanes);
    // Each group has a queue of its own, so that the reducers do not all reach for the same one.
    const place = ([{ map }]: Tag[]): number => (Math.floor(start.number / lanes) + map) % width;
    const [group] = groupsToCompact(unclaimed, config.shuffle, isLast).sort((a, b) => place(a) - place(b));
    if (!group) {
      this.#unclaimedSince = undefined;
      return Number.POSITIVE_INFINITY;
    }
    this.#unclaimedSince ??= this.#clock.monotonic();
    const waitMs = this.#unclaimedSince + TURN_MS * Math.log2(1 + place(group)) - this.#clock.monotonic();
    if (waitMs <= 0) await this.#compact(group);
    return Math.max(0, Math.ceil(waitMs));
  }

  /** Sends every reducer to the originals, which show whether anything is lost for good. */
  async giveUp(compaction: string, error: unknown): Promise<void> {
    if (!(error instanceof BridgeError)) throw error;
    console.error(
      `mrbridge: the compaction ${compaction} is given up, and the maps' own segments are read. ${messageOf(error)}`,
    );
    await this.#log.publish({ type: 'unmerged', merge: compaction, because: 'lost' });
    await this.#log.catchUp();
  }

  async #compact(tags: Tag[]): Promise<void> {
    const { attempt, number } = this.#task.start;
    const compaction = `${attempt}-${number}-${this.#claims++}`;
    await this.#log.publish({ type: 'merging', merge: compaction, lane: this.#lane, outputs: tags.map(outputOf) });
    await this.#log.catchUp();
    if (this.#log.state.compactions.of(this.#lane, tags[0])?.id !== compaction) return;
    try {
      await this.#log.publish(await this.#compactor.compact(compaction, tags));
      await this.#log.catchUp();
    } catch (error) {
      await this.giveUp(compaction, error);
    }
  }

  async #isLate(compaction: string): Promise<boolean> {
    const since = this.#awaited.get(compaction) ?? this.#clock.monotonic();
    this.#awaited.set(compaction, since);
    if (this.#clock.monotonic() - since < COMPACTION_WAIT_MS) return false;
    await this.#log.publish({ type: 'unmerged', merge: compaction, because: 'late' });
    return true;
  }
}
