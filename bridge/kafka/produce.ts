import { setImmediate } from 'node:timers/promises';
import Encoder from 'kafkajs/src/protocol/encoder.js';
import Produce from 'kafkajs/src/protocol/requests/produce/index.js';
import { sum } from '../base/units.ts';
import type { Broker } from './broker.ts';
import { crc32c } from './crc32c.ts';
import type { LogPartition } from './log.ts';

interface Batch {
  partition: number;
  values: Buffer[];
}

interface Request {
  topic: string;
  batches: Batch[];
  answer: Promise<Answer>;
}

interface Answer {
  topics: { partitions: { partition: number; baseOffset: string }[] }[];
  /** By the version of the request, the broker has waited for so long, or the client must. */
  throttleTime?: number;
  clientSideThrottleTime?: number;
}

const PRODUCE_KEY = 0;
const ALL_REPLICAS = -1;
const NONE = -1;
const MAGIC = 2;
/** More than a request has before its records, and than a record has around its value. */
const REQUEST_BYTES = 400;
const RECORD_BYTES = 32;

function writeRecord(out: Encoder, value: Buffer, offsetDelta: number): void {
  // Beside the varints there are four single bytes: attributes, time delta, the absent key and the count of headers.
  const size = 4 + Encoder.sizeOfVarInt(offsetDelta) + Encoder.sizeOfVarIntBytes(value);
  out.writeVarInt(size).writeInt8(0).writeVarInt(0).writeVarInt(offsetDelta).writeVarInt(NONE);
  out.writeVarIntBytes(value).writeVarInt(0);
}

function writeBatch(out: Encoder, { partition, values }: Batch, now: number): void {
  const afterSetSize = out.writeInt32(partition).writeInt32(0).size();
  const afterBatchSize = out.writeInt64(0).writeInt32(0).size(); // after the base offset
  const afterChecksum = out.writeInt32(0).writeInt8(MAGIC).writeInt32(0).size(); // after the leader's epoch
  out.writeInt16(0).writeInt32(values.length - 1); // attributes, last offset delta
  out.writeInt64(now).writeInt64(now).writeInt64(NONE).writeInt16(0).writeInt32(0); // no producer id, epoch or sequence
  out.writeInt32(values.length);
  for (const [i, value] of values.entries()) writeRecord(out, value, i);
  const { buffer } = out;
  for (const after of [afterSetSize, afterBatchSize]) buffer.writeInt32BE(buffer.length - after, after - 4);
  buffer.writeUInt32BE(crc32c(buffer.subarray(afterChecksum)), afterChecksum - 4);
}

/**
 * The body of a Produce request, versions 3 to 7. kafkajs would copy the values once for every level of nesting; this
 * writes them once, and fills in the lengths and the checksum afterwards. Without it a sort takes 5% longer.
 */
export function produceBody(topic: string, batches: Batch[], timeoutMs: number): Encoder {
  const valueBytes = sum(batches.flatMap(({ values }) => values.map(({ length }) => length + RECORD_BYTES)));
  const out = new Encoder(valueBytes + batches.length * REQUEST_BYTES);
  out.writeInt16(NONE).writeInt16(ALL_REPLICAS).writeInt32(timeoutMs); // no transaction
  out.writeInt32(1).writeString(topic).writeInt32(batches.length);
  for (const batch of batches) writeBatch(out, batch, Date.now());
  return out;
}

/** The requests that are still open to more batches. Each takes one for each partition of one topic. */
const gathering = new WeakMap<Broker, Set<Request>>();

function gather(leader: Broker, open: Set<Request>, topic: string, timeoutMs: number): Request {
  const batches: Batch[] = [];
  const answer = setImmediate().then(() => {
    open.delete(request);
    const exchange = leader.lookupRequest(PRODUCE_KEY, Produce)({ acks: ALL_REPLICAS });
    exchange.request.encode = () => produceBody(topic, batches, timeoutMs);
    return leader.connectionPool.send<Answer>(exchange);
  });
  const request = { topic, batches, answer };
  open.add(request);
  return request;
}

/**
 * Stores the values as one batch on every in-sync replica, and returns the offset of the first. Batches that are
 * handed in together share a request, and fail together.
 */
export async function produce(
  leader: Broker,
  { topic, partition }: LogPartition,
  values: Buffer[],
  timeoutMs: number,
): Promise<{ offset: number; throttledMs: number }> {
  const open = gathering.get(leader) ?? new Set();
  gathering.set(leader, open);
  const isOwn = (each: { partition: number }): boolean => each.partition === partition;
  const request =
    [...open].find((each) => each.topic === topic && !each.batches.some(isOwn)) ??
    gather(leader, open, topic, timeoutMs);
  const isFirst = request.batches.push({ partition, values }) === 1;
  const { topics, throttleTime = 0, clientSideThrottleTime = 0 } = await request.answer;
  const [{ baseOffset }] = topics[0].partitions.filter(isOwn);
  return { offset: Number(baseOffset), throttledMs: isFirst ? throttleTime + clientSideThrottleTime : 0 };
}
