import { tmpdir } from 'node:os';
import { crc32 } from 'node:zlib';
import { MapCommit } from '../../bridge/agent/map/map-commit.ts';
import { Fetcher } from '../../bridge/agent/reduce/fetcher.ts';
import { BridgeError } from '../../bridge/base/errors.ts';
import { loadSettings } from '../../bridge/config/settings.ts';
import { addDigests } from '../../bridge/records/format/digest.ts';
import { Framer } from '../../bridge/records/format/frames.ts';
import { SegmentLayout } from '../../bridge/records/format/layouts.ts';
import { Packer } from '../../bridge/records/merge/packer.ts';
import { SortedRunStore } from '../../bridge/records/merge/sorted-run-store.ts';
import { CommitLog } from '../../bridge/shuffle/commit/commit-log.ts';
import { Cleaner } from '../../bridge/shuffle/lifetime/cleaner.ts';
import { ShuffleStorage } from '../../bridge/shuffle/lifetime/storage.ts';
import { PushTransport } from '../../bridge/shuffle/transport/push.ts';
import { drain, sourceOf } from '../unit/records/records.ts';
import { HurriedClock, ManualClock } from './manual-clock.ts';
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
    startedAt: undefined,
    async startOf() {
      return this.startedAt;
    },
    async unfinishedJobs() {
      await this.stateOf('');
      return [...this.jobs].filter(([, state]) => state === 'running').map(([job]) => job);
    },
  };

  let opened = 0;
  /** With a `job`, it is submitted and running. */
  async function openShuffle({ job, maps = 2, reducers = 1, buckets = reducers, key, keep, user = 'ada' } = {}) {
    const id = String(++opened).padStart(16, '0');
    const shuffle = {
      ...(await storage.describe({ id, user, mode: 'auto', reducers, buckets })),
      ...(keep && { keep }),
      ...(key && { key }),
      openedAt: clock.now(),
    };
    await storage.openLog(shuffle);
    await storage.openDirectory(shuffle);
    const log = new CommitLog(storage.kafka, shuffle, clock);
    const facts = { job, name: 'test', user: 'ada', maps, reducers, shuffle: 'auto' };
    if (job) {
      master.jobs.set(job, 'running');
      await log.publish({ type: 'submitted', job, name: 'test', maps });
    }
    /** One map attempt, through the agent's own commit. Each key is a segment of its own if `scattered`. */
    const attemptOf = (map: number, number: number) => {
      const attempt = `${(job ?? JOB).replace('job', 'attempt')}_m_00000${map}_${number}`;
      const segments = new Map();
      const report = () => ({ attempt, host: 'worker', startedAt: 0, at: 0 });
      const commit = new MapCommit(
        { config: { shuffle }, start: { attempt, number: map }, kafka: storage.kafka, report },
        segments,
        new HurriedClock(),
      );
      const write = async (keysByBucket: string[][], scattered = false, sideFiles = false) => {
        for (const [bucket, keys] of keysByBucket.entries()) {
          const runs = scattered ? keys.map((key) => [key]) : [keys].filter(({ length }) => length > 0);
          const stored = [];
          for (const run of runs) stored.push(await push(storage.kafka, shuffle, bucket, run));
          segments.set(bucket, stored);
          commit.count(bucket, addDigests(keys.map((key) => [1, crc32(key)])));
        }
        // The adapter asks for the indexes ahead of the tag only when it has files to commit in between.
        if (sideFiles) await commit.prepare(`counters of ${number}`);
        return { attempt, ...(await commit.commit(`counters of ${number}`, undefined)) };
      };
      return { commit, write };
    };
    const tag = (map: number, keysByBucket: string[][], number = 0) => attemptOf(map, number).write(keysByBucket);
    return { shuffle, log, facts, tag, attemptOf };
  }

  const exists = ({ id, topic }) => [kafka.topics.has(topic), folders.has(id)];
  return {
    clock,
    kafka,
    settings,
    storage,
    master,
    cleaner: new Cleaner(storage, master, clock),
    folders,
    openShuffle,
    exists,
  };
}

async function push(kafka, shuffle, bucket: number, keys: string[]) {
  const [block] = new Packer(new SegmentLayout(), 1024 + keys.join('').length * 2).pack(
    sourceOf(keys.map((key) => ({ key, value: '', count: 1 }))),
  );
  const sequence = shuffle.key?.sequence();
  const frame = Buffer.from(new Framer('never').frame(block, sequence));
  const [location] = await new PushTransport(kafka, shuffle).store('', [
    { bucket, frames: [frame], storedBytes: frame.length },
  ]);
  const sizes = { recordBytes: keys.join('').length, bytes: block.length, storedBytes: frame.length };
  const proof = sequence ? { nonce: sequence.nonce } : { checksum: crc32(block) };
  return { records: keys.length, ...sizes, ...proof, location };
}

let started = 0;

/** Starts one reducer's fetching. `keys` are all that it got, in order. `hadoop` is what it hears and reports. */
export function fetchKeys({ clock, storage }, shuffle, maps: number, number: number, storeOptions = {}) {
  const store = new SortedRunStore({ budgetBytes: 1e6, folders: [tmpdir()], order: undefined, ...storeOptions });
  const task = {
    config: { shuffle, retryTimeoutMs: 75_000, compress: 'never' },
    buffers: { reduceBufferBytes: 1e6 },
    start: { number, maps, attempt: `${JOB.replace('job', 'attempt')}_r_${number}_${started++}` },
    kafka: storage.kafka,
    transport: () => new PushTransport(storage.kafka, shuffle, clock),
  };
  const hadoop = { events: {}, failedFetches: [], hearsOfEachTag: true, asked: 0 };
  const log = new CommitLog(storage.kafka, shuffle, clock);
  const ask = async (failedFetches: string[]) => {
    hadoop.asked++;
    if (hadoop.hearsOfEachTag)
      for await (const message of log.backlog())
        if (message.type === 'tag') hadoop.events[message.attempt] ??= 'SUCCEEDED';
    hadoop.failedFetches.push(...failedFetches);
    const { events } = hadoop;
    hadoop.events = {};
    return events;
  };
  const fetcher = new Fetcher(task, store, ask, clock);
  const keys = fetcher.fetchAll().then(() => drain(store.merged()).map(({ key }) => key));
  return { fetcher, keys, hadoop };
}
