import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { crc32 } from 'node:zlib';
import test from 'ava';
import { Shipper } from '../../../bridge/agent/shipper.ts';
import { SecretKey } from '../../../bridge/base/encryption.ts';
import { encodeMessage } from '../../../bridge/kafka/envelope.ts';
import { Framer, unframe } from '../../../bridge/records/format/frames.ts';
import { SpillFile } from '../../../bridge/records/merge/spill-file.ts';
import { decodeAgentConfig, encodeAgentConfig } from '../../../bridge/shuffle/agent-config.ts';
import { CommitLog } from '../../../bridge/shuffle/commit/commit-log.ts';
import { bucketSizes, readIndex } from '../../../bridge/shuffle/commit/indexes.ts';
import { fetchKeys, JOB, memoryCluster } from '../../harness/memory-shuffle.ts';

async function encryptedShuffle() {
  const cluster = memoryCluster();
  const opened = await cluster.openShuffle({ job: JOB, maps: 1, key: new SecretKey() });
  const keyless = { ...opened.shuffle, key: undefined };
  return { cluster, keyless, ...opened, outsider: new CommitLog(cluster.storage.kafka, keyless, cluster.clock) };
}

test('Kafka holds no key, digest or counter of the job, and a reader without the key still has the sizes', async (t) => {
  const { cluster, shuffle, keyless, log, tag, outsider } = await encryptedShuffle();
  await tag(0, [['salary']]);
  await log.publish({ type: 'reduced', reducer: 0, heaviest: [{ key: 'salary', records: 1 }] });
  const stored = Buffer.concat(cluster.kafka.topics.get(shuffle.topic).flat());
  for (const secret of ['salary', String(crc32('salary')), 'counters of', shuffle.key.reveal()])
    t.false(stored.includes(secret), secret);
  t.deepEqual(await cluster.clock.run(fetchKeys(cluster, shuffle, 1, 0).keys), ['salary']);
  await outsider.catchUp();
  t.is(outsider.state.submitted.job, JOB);
  t.deepEqual(await bucketSizes(cluster.storage.kafka, keyless, outsider.state.winners.get(0), 0), [6]);
});

test('what is written without the key does not count', async (t) => {
  const { cluster, shuffle, log, tag, outsider } = await encryptedShuffle();
  const { kafka } = cluster.storage;
  await outsider.publish({ type: 'tag', map: 0, epoch: 0, attempt: 'forged' });
  await new CommitLog(kafka, { ...shuffle, key: new SecretKey() }).publish({
    type: 'tag',
    map: 0,
    epoch: 0,
    attempt: 'forged',
  });
  for (const odd of [null, { encrypted: 1 }, { encrypted: { nonce: '', whole: '' } }])
    await kafka.append({ topic: shuffle.topic, partition: 0 }, encodeMessage(odd));
  await tag(0, [['true']]);
  await outsider.publish({ type: 'revoke', map: 0, epoch: 0 });
  await outsider.publish({ type: 'submitted', job: 'job_1_1' });
  t.deepEqual(await cluster.clock.run(fetchKeys(cluster, shuffle, 1, 0).keys), ['true']);
  t.is((await cluster.storage.logHeader(shuffle.id)).submitted.job, JOB);

  await log.catchUp();
  const real = log.state.winners.get(0);
  const index = { shuffleId: shuffle.id, attempt: real.attempt, buckets: { 0: [] } };
  const forged = {
    ...real,
    indexes: [await kafka.append({ topic: shuffle.topic, partition: 1 }, encodeMessage(index))],
  };
  await t.throwsAsync(cluster.clock.run(readIndex(kafka, shuffle, forged, 0, cluster.clock)), { code: 'BAD_FORMAT' });
});

for (const compression of ['never', 'always']) {
  test(`frames that are changed, swapped, missing, doubled or in the clear are refused (compress ${compression})`, async (t) => {
    const key = new SecretKey();
    const [sequence, framer, block] = [key.sequence(), new Framer(compression), Buffer.alloc(300, 'ab')];
    const frames = [framer.frame(block, sequence), framer.frame(block, sequence)];
    const segment = { bytes: 600 };
    const read = async (stored) => {
      const pieces = [];
      for await (const piece of unframe(stored, segment, key.sequence(sequence.nonce))) pieces.push(piece);
      return Buffer.concat(pieces);
    };
    const whole = Buffer.concat(frames);
    t.deepEqual(await read([...whole].map((byte) => Buffer.of(byte))), Buffer.alloc(600, 'ab'));
    const changed = [...whole.keys()].map((at) => [whole.map((byte, i) => (i === at ? byte ^ 1 : byte))]);
    const others = [
      frames.toReversed(),
      [],
      [frames[0]],
      [frames[1]],
      [frames[0], frames[0]],
      [...frames, frames[1]],
      [...frames, framer.frame(block, sequence)],
      [whole.subarray(0, -1)],
      [frames[0], framer.frame(block)],
      [framer.frame(block, key.sequence()), frames[1]],
    ];
    for (const stored of [...changed, ...others]) await t.throwsAsync(read(stored), { code: 'BAD_FORMAT' });
  });
}

test('an encrypted segment has no checksum, and a frame of it cannot pass for another packing', async (t) => {
  const key = new SecretKey();
  const entries = Buffer.alloc(300, 'ab');
  const frames = [];
  const transport = { store: async (_name, [segment]) => [frames.push(...segment.frames)] };
  const shipper = new Shipper(transport, 'attempt', new Framer('always'), key);
  await shipper.addCopy(0, { records: 1, recordBytes: 300 }, [entries]);
  shipper.dispatch();
  await shipper.idle();
  const [segment] = shipper.segments.get(0);
  t.is(segment.checksum, undefined);
  t.deepEqual([...frames[0].subarray(0, 2)], [3, 1]);
  const first = () => unframe(frames, segment, key.sequence(segment.nonce)).next();
  t.deepEqual((await first()).value, entries);
  // Peek uses a segment's first entries without waiting for its end.
  frames[0][1] = 0;
  await t.throwsAsync(first(), { code: 'BAD_FORMAT' });
});

test('a spill reads back whole, and its file does not hold what was written', (t) => {
  const file = new SpillFile([tmpdir()], { key: new SecretKey() });
  t.teardown(() => file.close());
  const blocks = [1, 65_536, 0, 200_001].map((length) => randomBytes(length));
  for (const block of blocks) file.append(block);
  const [read, into, pieces] = [file.reader(), Buffer.alloc(50_000), []];
  for (let count = read(into); count > 0; count = read(into)) pieces.push(Buffer.from(into.subarray(0, count)));
  t.true(Buffer.concat(pieces).equals(Buffer.concat(blocks)));
  const open = readdirSync('/proc/self/fd', { withFileTypes: true }).map(({ name }) => `/proc/self/fd/${name}`);
  const onDisk = readFileSync(open.find((link) => existsSync(link) && readlinkSync(link).includes('mrbridge-spill')));
  t.is(onDisk.length, file.bytes);
  t.false(onDisk.includes(blocks[3].subarray(0, 16)));
});

test("the key travels in the job's credentials alone, and a task that lacks them does not go on", (t) => {
  const key = new SecretKey();
  const { open, secrets } = encodeAgentConfig({ shuffle: { key }, kafka: {} });
  t.deepEqual(JSON.parse(Buffer.from(open, 'base64url')).shuffle, {});
  t.is(decodeAgentConfig(open, secrets).shuffle.key.reveal(), key.reveal());
  t.throws(() => decodeAgentConfig(open, undefined), { code: 'UNSUPPORTED' });
});
