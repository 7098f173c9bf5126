import { tmpdir } from 'node:os';
import { crc32 } from 'node:zlib';
import { Fetcher } from '../../bridge/agent/fetcher.ts';
import { BridgeError } from '../../bridge/base/errors.ts';
import { loadSettings } from '../../bridge/config/settings.ts';
import { Framer } from '../../bridge/records/frames.ts';
import { SegmentLayout } from '../../bridge/records/layouts.ts';
import { Packer } from '../../bridge/records/packer.ts';
import { SortedRunStore } from '../../bridge/records/sorted-run-store.ts';
import { CommitLog, writeIndex } from '../../bridge/shuffle/commit-log.ts';
import { laneNumber } from '../../bridge/shuffle/messages.ts';
import { ShuffleStorage } from '../../bridge/shuffle/storage.ts';
import { PushTransport } from '../../bridge/shuffle/transport/push.ts';
import { drain, sourceOf } from '../unit/records/records.ts';
import { ManualClock } from './manual-clock.ts';
import { MemoryKafka } from './memory-kafka.ts';

export const JOB = 'job_202501311405_0007';
export const QUIET = { info() {}, warn() {}, error() {} };

/** A cluster's Kafka, shuffle folders and master, all in memory and on one manual clock. */
export function memoryCluster() {
  const clock = new ManualClock();
  const kafka = new MemoryKafka(clock);
  const settings = loadSettings('/nonexistent', { MRBRIDGE_CLUSTER_ID: 'test' });
  /** The names of the files in each shuffle's folder. */
  const folders = new Map<string, { files: string[]; modified: number }>();
  const idIn = (path: string) => path.split('/')[4];
  const status = (pathSuffix: string, modificationTime = 0) => ({ pathSuffix, owner: 'ada', modificationTime });
  const storage = new ShuffleStorage(settings, kafka.connect);
  storage.hdfs = () => ({
    setUpDirectory: async (_op, path) =>
      idIn(path) && void folders.set(idIn(path), { files: [], modified: clock.now() }),
    remove: async (path) => void folders.delete(idIn(path)),
    query: async (path) => ({
      FileStatuses: {
        FileStatus: idIn(path)
          ? folders.get(idIn(path))?.files.map((name) => status(name))
          : [...folders].map(([id, { modified }]) => status(id, modified)),
      },
    }),
  });
  const master = {
    jobs: new Map<string, string>(),
    down: false,
    async stateOf(job: string) {
      if (this.down) throw new BridgeError('UNREACHABLE', 'The master does not answer.');
      return this.jobs.get(job) ?? 'unknown';
    },
    async unfinishedJobs() {
      await this.stateOf('');
      return [...this.jobs].filter(([, state]) => state === 'running').map(([job]) => job);
    },
  };

  let opened = 0;
  /** With a `job`, it is submitted and running. */
  async function openShuffle({ job, maps = 2, reducers = 1, buckets = reducers } = {}) {
    const id = String(++opened).padStart(16, '0');
    const shuffle = {
      ...(await storage.describe({ id, user: 'ada', mode: 'auto', reducers, buckets })),
      openedAt: clock.now(),
    };
    await storage.open(shuffle);
    const log = new CommitLog(storage.kafka, shuffle, clock);
    const facts = { job, name: 'test', user: 'ada', maps, reducers, shuffle: 'auto' };
    if (job) {
      master.jobs.set(job, 'running');
      await log.publish({ type: 'submitted', job, name: 'test', maps });
    }
    const tag = async (map: number, keysByBucket: string[][], attempt = 0) => {
      const message = await storeOutput(
        storage.kafka,
        shuffle,
        `${(job ?? JOB).replace('job', 'attempt')}_m_00000${map}_${attempt}`,
        keysByBucket,
      );
      await log.publish({ ...message, map });
      return { ...message, map };
    };
    return { shuffle, log, facts, tag };
  }

  const exists = ({ id, topic }) => [kafka.topics.has(topic), folders.has(id)];
  return { clock, kafka, settings, storage, master, folders, openShuffle, exists };
}

/** Pushes one attempt's sorted keys and writes its indexes. Returns its tag. */
async function storeOutput(kafka, shuffle, attempt: string, keysByBucket: string[][]) {
  const indexes = Array.from({ length: shuffle.lanes }, () => ({
    run: shuffle.id,
    attempt,
    buckets: {},
    counters: '',
  }));
  for (let bucket = 0; bucket < shuffle.buckets; bucket++) {
    const keys = keysByBucket[bucket] ?? [];
    const segments = [];
    for (const block of new Packer(new SegmentLayout(), 65_536).pack(
      sourceOf(keys.map((key) => ({ key, value: '', count: 1 }))),
    )) {
      const frame = new Framer('never').frame(block);
      const stored = { bucket, frames: [frame], storedBytes: frame.length };
      const [location] = await new PushTransport(kafka, shuffle).store(attempt, [stored]);
      const sizes = { recordBytes: keys.join('').length, bytes: block.length, storedBytes: frame.length };
      segments.push({ records: keys.length, ...sizes, checksum: crc32(block), location });
    }
    indexes[laneNumber(shuffle, bucket)].buckets[bucket] = segments;
  }
  const offsets = await Promise.all(indexes.map((index, lane) => writeIndex(kafka, shuffle, lane, index)));
  const counts = { records: keysByBucket.flat().length, pushedBytes: 0, pulledBytes: 0 };
  return { type: 'tag', attempt, host: 'worker', startedAt: 0, at: 0, ...counts, indexes: offsets };
}

/** Starts one reducer's fetching. `keys` are all that it got, in order. */
export function fetchKeys({ clock, kafka, storage }, shuffle, maps: number, number: number) {
  const store = new SortedRunStore({ budgetBytes: 1e6, folder: tmpdir(), order: undefined });
  const task = {
    assignment: { shuffle, retryTimeoutMs: 75_000 },
    start: { number, maps },
    kafka: storage.kafka,
    connect: kafka.connect,
    transport: () => new PushTransport(storage.kafka, shuffle),
  };
  const fetcher = new Fetcher(task, store, clock);
  const keys = fetcher.fetchAll().then(() => drain(store.merged()).map(({ key }) => key));
  return { fetcher, keys };
}
