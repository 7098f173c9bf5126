import { type Clock, systemClock } from '../../base/clock.ts';
import { BridgeError, hasCode, messageOf } from '../../base/errors.ts';
import { mapLimited, pause, succeeds, withDeadline } from '../../base/waiting.ts';
import type { Digest } from '../../records/format/digest.ts';
import type { SortedRunStore } from '../../records/merge/sorted-run-store.ts';
import { balance, bucketsOf } from '../../shuffle/commit/balance.ts';
import { CommitLog } from '../../shuffle/commit/commit-log.ts';
import { compactsSegments, outputOf } from '../../shuffle/commit/compactions.ts';
import { type Account, Holdings } from '../../shuffle/commit/holdings.ts';
import { bucketSizes } from '../../shuffle/commit/indexes.ts';
import type { Tag } from '../../shuffle/messages.ts';
import { CompactionTurns } from './compaction-turns.ts';
import { type AskHadoop, LOOK_MS, MapWatch } from './map-watch.ts';
import { type FetchingTask, type LoadedOutput, lostIndex, SegmentLoader, type Sizes } from './segment-loader.ts';

const MAPS_AT_ONCE = 4;
/** Past this the fault is likelier the reducer's own, and it must not use up the map's attempts. */
const MAX_REVOCATIONS_PER_MAP = 2;
/** A broker that has gone once the work is done must not cost that work. The job's accounts still have the last word. */
const LAST_LOOK_MS = 2000;
const REST_MS_PER_MAP = 20;
const MAX_REST_MS = 2000;
/** A separator and a line end. */
const BYTES_PER_RECORD = 2;

const nothingFetched = (): Sizes => ({
  records: 0,
  recordBytes: 0,
  storedBytes: 0,
});

/**
 * Follows the commit log and brings one reducer's segments into its store, while the maps are still running. What
 * cannot be read it revokes, and takes from the map's next attempt.
 */
export class Fetcher {
  fetched = nothingFetched();
  readonly #task: FetchingTask;
  readonly #store: SortedRunStore;
  readonly #log: CommitLog;
  readonly #watch: MapWatch;
  readonly #loader: SegmentLoader;
  /** Absent in a job whose segments are not compacted. */
  readonly #turns: CompactionTurns | undefined;
  readonly #clock: Clock;
  readonly #revocations = new Map<number, number>();
  #holdings = new Holdings();

  constructor(task: FetchingTask, store: SortedRunStore, ask: AskHadoop, clock = systemClock) {
    this.#clock = clock;
    this.#task = task;
    this.#store = store;
    this.#log = new CommitLog(task.kafka, task.config.shuffle, clock);
    this.#watch = new MapWatch(this.#log, task.start.maps, task.config.shuffle.reducers, ask, clock);
    this.#loader = new SegmentLoader(task, store, clock);
    if (compactsSegments(task.config.shuffle, task.start.maps))
      this.#turns = new CompactionTurns(task, this.#log, clock);
  }

  get mapsDone(): number {
    return this.#holdings.size;
  }

  /** Returns once Hadoop too has recorded every map's end, since a reducer may ask it for what the maps counted. */
  async fetchAll(): Promise<void> {
    for (;;) {
      await this.#untilSettled((tags) => this.#fetch(tags));
      // A log that is read only until it seems settled may go on to revoke.
      await this.#log.catchUp();
      if (!this.#settled) continue;
      const buckets = this.#buckets;
      if (!buckets) {
        await this.#shareBuckets();
        continue;
      }
      // The store has merged what it holds, and cannot give one map back.
      if (this.#holdings.isStale(this.#log.state, buckets)) {
        this.#store.close();
        this.#holdings = new Holdings();
        this.fetched = nothingFetched();
      }
      const missing = this.#missing();
      if (missing.length > 0) await this.#fetch(missing);
      else if (this.#watch.allEnded) return;
      else await this.#watch.awaitEnds();
    }
  }

  /** To be called once the program has succeeded. Throws if what it was given no longer counts. */
  async account(): Promise<Account> {
    const heard = await succeeds(withDeadline(LAST_LOOK_MS, undefined, () => this.#log.catchUp(), this.#clock));
    // With a log that has lost its tags and nobody who misses them, waiting would only run maps again in vain.
    const { state } = this.#log;
    const maps = Array.from({ length: this.#task.start.maps }, (_, map) => map);
    if (heard && maps.every((map) => state.winners.has(map) || state.epochOf(map) > 0)) {
      await this.#untilSettled(async () => {});
      const buckets = this.#buckets;
      if (buckets && this.#holdings.isStale(this.#log.state, buckets)) {
        const message = 'A map whose output was lost has run again, and wrote other records than this reducer read.';
        throw new BridgeError('DATA_LOST', `${message} The reducer's next attempt reads the new ones.`);
      }
    }
    return this.#holdings.account();
  }

  get #buckets(): number[] | undefined {
    return bucketsOf(this.#task.start.number, this.#task.config.shuffle, this.#log.state.bucketOwners);
  }

  /** Whether every map has a tag. */
  get #settled(): boolean {
    return this.#log.state.winners.size >= this.#task.start.maps;
  }

  async #untilSettled(onTags: (tags: Tag[]) => Promise<void>): Promise<void> {
    while (!this.#settled) {
      await onTags((await this.#log.next(LOOK_MS)).filter((message) => message.type === 'tag'));
      if (!this.#settled) await this.#watch.look();
    }
  }

  #missing(): Tag[] {
    return this.#log.state.tags().filter(({ map }) => !this.#holdings.has(map));
  }

  #fetch(tags: Tag[]): Promise<void> {
    return this.#turns ? this.#fetchCompacted(this.#turns) : this.#fetchOriginals(tags);
  }

  async #fetchOriginals(tags: Tag[]): Promise<void> {
    const buckets = this.#buckets;
    if (buckets) await this.#hold(tags, buckets, (tag, onSegment) => this.#loader.load(tag, buckets, onSegment));
  }

  /** Goes on until there is nothing to read or to compact. */
  async #fetchCompacted(turns: CompactionTurns): Promise<void> {
    const { maps, number } = this.#task.start;
    let idleMs = 0;
    while (idleMs === 0) {
      // Compacting comes first, since others wait for it.
      idleMs = await turns.takeTurn(this.#missing(), this.#settled);
      if (idleMs === 0) continue;
      const { compacted, originals } = await turns.readable(this.#missing());
      for (const [compaction, tags] of compacted) {
        const outputs = await this.#loader.open(compaction).catch((error) => turns.giveUp(compaction.id, error));
        if (!outputs) continue;
        await this.#hold(tags, [number], (tag, onSegment) =>
          this.#loader.add(tag, outputs.get(outputOf(tag)) as LoadedOutput, onSegment),
        );
      }
      await this.#fetchOriginals(originals);
      if (compacted.size + originals.length > 0) return;
    }
    if (this.#settled && this.#missing().length > 0) await this.#log.next(Math.min(idleMs, LOOK_MS));
    // Sleep instead of polling, so that each tag does not wake all reducers.
    else
      await pause(
        Math.min(idleMs, MAX_REST_MS, (maps - this.#log.state.winners.size) * REST_MS_PER_MAP),
        undefined,
        this.#clock,
      );
  }

  async #hold(
    tags: Tag[],
    buckets: number[],
    load: (tag: Tag, onSegment: (sizes: Sizes) => void) => Promise<Digest>,
  ): Promise<void> {
    const wanted = tags.filter((tag) => this.#log.state.winners.get(tag.map) === tag && !this.#holdings.has(tag.map));
    await this.#orRevoke(wanted, async (tag) => {
      let started = false;
      try {
        const received = await load(tag, ({ records, recordBytes, storedBytes }) => {
          started = true;
          this.fetched.records += records;
          this.fetched.recordBytes += recordBytes;
          this.fetched.storedBytes += storedBytes;
        });
        this.#holdings.add(tag, buckets, received);
      } catch (error) {
        if (started) this.#holdings.addFragment();
        throw error;
      }
    });
  }

  /** Proposes how to share the buckets out. The first proposal in the log holds, whichever tags it was made from. */
  async #shareBuckets(): Promise<void> {
    const { kafka, config } = this.#task;
    const { shuffle } = config;
    const totals = new Array<number>(shuffle.buckets).fill(0);
    const whole = await this.#orRevoke(this.#log.state.tags(), async (tag) => {
      const sizes = await bucketSizes(kafka, shuffle, tag, BYTES_PER_RECORD, this.#clock).catch(lostIndex);
      for (const [bucket, size] of sizes.entries()) totals[bucket] += size;
    });
    await this.#log.catchUp();
    if (!whole || this.#log.state.bucketOwners) return;
    await this.#log.publish({ type: 'assigned', reducers: balance(totals, shuffle.reducers) });
    await this.#log.catchUp();
  }

  /** Reads from each of these maps, and revokes those that prove lost. Returns whether none did. */
  async #orRevoke(tags: Tag[], read: (tag: Tag) => Promise<void>): Promise<boolean> {
    let whole = true;
    await mapLimited(tags, MAPS_AT_ONCE, (tag) =>
      read(tag).catch(async (error) => {
        if (!hasCode(error, 'DATA_LOST')) throw error;
        const { map, epoch, attempt } = tag;
        const revocations = (this.#revocations.get(map) ?? 0) + 1;
        this.#revocations.set(map, revocations);
        if (revocations > MAX_REVOCATIONS_PER_MAP) {
          const message = `Shuffle data is lost again and again: map ${map} (${attempt}), ${messageOf(error)}.`;
          throw new BridgeError('DATA_LOST', `${message} Find out what removes or damages it.`, { cause: error });
        }
        whole = false;
        await this.#log.publish({ type: 'revoke', map, epoch, reason: messageOf(error) });
      }),
    );
    if (!whole) await this.#log.catchUp();
    return whole;
  }
}
