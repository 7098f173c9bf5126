import { BridgeError, messageOf } from '../base/errors.ts';
import { MIB } from '../base/units.ts';
import { mapLimited } from '../base/waiting.ts';
import type { Settings } from '../config/schema.ts';
import type { JobConf } from '../hadoop/conf/job-conf.ts';
import { dialectOf } from '../records/dialect.ts';
import type { EntrySource } from '../records/format/entry.ts';
import { leadingEntries } from '../records/merge/sorted-run-reader.ts';
import { SortedRunStore } from '../records/merge/sorted-run-store.ts';
import type { SavedJob } from '../rerun/saved-job.ts';
import { bucketsOf } from '../shuffle/commit/balance.ts';
import type { CommitLog } from '../shuffle/commit/commit-log.ts';
import { isLoss } from '../shuffle/commit/indexes.ts';
import { readableLog } from '../shuffle/lifetime/keeping.ts';
import { ShuffleStorage } from '../shuffle/lifetime/storage.ts';
import type { Segment, Shuffle, Tag } from '../shuffle/messages.ts';
import { PushTransport } from '../shuffle/transport/push.ts';
import { entriesOf, outputsOf, rankOf } from '../shuffle/transport/segments.ts';

const MAPS_AT_ONCE = 4;
const STORE_BYTES = 64 * MIB;

/** What a running or kept job's maps have written so far, as its own user reads it. */
export class StoredOutput {
  readonly shuffle: Shuffle;
  readonly tags: Tag[];
  readonly #job: string;
  readonly #storage: ShuffleStorage;
  readonly #bucketOwners: number[] | undefined;

  private constructor(job: string, shuffle: Shuffle, storage: ShuffleStorage, { state }: CommitLog) {
    this.#job = job;
    this.shuffle = shuffle;
    this.#storage = storage;
    this.tags = state.tags();
    this.#bucketOwners = state.bucketOwners;
  }

  static async with<T>(
    { job, shuffle }: SavedJob,
    settings: Settings,
    work: (output: StoredOutput) => Promise<T>,
  ): Promise<T> {
    if (!shuffle) {
      const what = `${job} had no reducers, named a Java class or ran on Hadoop's own shuffle, so its map output cannot be read.`;
      throw new BridgeError('NOT_FOUND', `${what} Use "mrbridge try" with its arguments.`);
    }
    const storage = new ShuffleStorage(settings);
    try {
      const log = await readableLog(storage.kafka, shuffle);
      if (log) return await work(new StoredOutput(job, shuffle, storage, log));
      const next = 'Run the job again, and see mrbridge.keep.* in "mrbridge config" to keep it longer.';
      throw new BridgeError('NOT_FOUND', `The map output of ${job} is not kept. ${next}`);
    } finally {
      storage.close();
    }
  }

  bucketsOf(partition: number): number[] {
    const { reducers } = this.shuffle;
    if (partition >= reducers)
      throw new BridgeError('NOT_FOUND', `${this.#job} has no partition ${partition}. Use 0 to ${reducers - 1}.`);
    const buckets = bucketsOf(partition, this.shuffle, this.#bucketOwners);
    if (buckets) return buckets;
    const next = 'Leave out --partition.';
    throw new BridgeError(
      'NOT_FOUND',
      `${this.#job} is balanced, and has no partitions until every map has ended. ${next}`,
    );
  }

  get hasPartitions(): boolean {
    return bucketsOf(0, this.shuffle, this.#bucketOwners) !== undefined;
  }

  /** Merges these buckets in a reducer's order. With `first`, only that many records at the start are sure to be right. */
  async merge<T>(
    buckets: number[],
    { conf, folder, signal, first }: { conf: JobConf; folder: string; signal: AbortSignal; first?: number },
    use: (entries: EntrySource) => T | Promise<T>,
  ): Promise<T> {
    const { shuffle } = this;
    const { order } = dialectOf(conf, shuffle.buckets);
    const store = new SortedRunStore({ budgetBytes: STORE_BYTES, folders: [folder], order, key: shuffle.key });
    try {
      await mapLimited(this.tags, MAPS_AT_ONCE, async (tag) => {
        for (const { bucket, segments } of await outputsOf(this.#storage.kafka, shuffle, tag, buckets)) {
          for (const [n, segment] of segments.entries()) {
            signal.throwIfAborted();
            const entries = this.#entries(bucket, segment);
            const head = first === undefined ? undefined : await leadingEntries(entries, first);
            await store.add(rankOf(tag, n), head?.length ?? segment.bytes, head ? [head] : entries);
          }
        }
      }).catch((error) => {
        if (!isLoss(error)) throw error;
        throw new BridgeError(
          'DATA_LOST',
          `Some map output of ${this.#job} has gone or is damaged (${messageOf(error)}). Run the job again.`,
        );
      });
      return await use(store.merged());
    } finally {
      store.close();
    }
  }

  #entries(bucket: number, segment: Segment): AsyncIterable<Buffer> {
    const { shuffle } = this;
    const { location } = segment;
    // A user's own login is good for the NameNode alone, so it does not go straight to the DataNode.
    const stored =
      'offsets' in location
        ? new PushTransport(this.#storage.kafka, shuffle).load(bucket, location)
        : this.#storage.hdfs(shuffle.user).read({ path: location.path }, location.offset, location.length);
    return entriesOf(shuffle, segment, stored);
  }
}
