import type { Broker } from 'kafkajs';
import Encoder from 'kafkajs/src/protocol/encoder.js';
import Produce from 'kafkajs/src/protocol/requests/produce/index.js';
import { crc32c } from './crc32c.ts';
import type { LogPartition } from './log.ts';

interface Exchange {
  request: { encode(): Encoder };
}

/** Parts of kafkajs's Broker that its types leave out. */
interface SendingBroker {
  lookupRequest(apiKey: number, versions: unknown): (options: object) => Exchange;
  connectionPool: { send(exchange: Exchange): Promise<Answer> };
}

interface Answer {
  topics: { partitions: { baseOffset: string }[] }[];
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

/**
 * The body of a Produce request, versions 3 to 7, with one batch. kafkajs would copy the values once for every level
 * of nesting; this writes them once, and fills in the lengths and the checksum afterwards. Without it a sort takes 5%
 * longer.
 */
export function produceBody({ topic, partition }: LogPartition, values: Buffer[], timeoutMs: number): Encoder {
  const now = Date.now();
  const out = new Encoder(values.reduce((total, { length }) => total + length + RECORD_BYTES, REQUEST_BYTES));
  out.writeInt16(NONE).writeInt16(ALL_REPLICAS).writeInt32(timeoutMs); // no transaction
  out.writeInt32(1).writeString(topic).writeInt32(1).writeInt32(partition);
  const afterSetSize = out.writeInt32(0).size();
  const afterBatchSize = out.writeInt64(0).writeInt32(0).size(); // after the base offset
  const afterChecksum = out.writeInt32(0).writeInt8(MAGIC).writeInt32(0).size(); // after the leader's epoch
  out.writeInt16(0).writeInt32(values.length - 1); // attributes, last offset delta
  out.writeInt64(now).writeInt64(now).writeInt64(NONE).writeInt16(0).writeInt32(0); // no producer id, epoch or sequence
  out.writeInt32(values.length);
  for (const [i, value] of values.entries()) writeRecord(out, value, i);
  const { buffer } = out;
  for (const after of [afterSetSize, afterBatchSize]) buffer.writeInt32BE(buffer.length - after, after - 4);
  buffer.writeUInt32BE(crc32c(buffer.subarray(afterChecksum)), afterChecksum - 4);
  return out;
}

/** Stores the values as one batch on every in-sync replica, and returns the offset of the first. */
export async function produce(
  leader: Broker,
  to: LogPartition,
  values: Buffer[],
  timeoutMs: number,
): Promise<{ offset: number; throttledMs: number }> {
  const broker = leader as unknown as SendingBroker;
  const exchange = broker.lookupRequest(PRODUCE_KEY, Produce)({ acks: ALL_REPLICAS });
  exchange.request.encode = () => produceBody(to, values, timeoutMs);
  const { topics, throttleTime = 0, clientSideThrottleTime = 0 } = await broker.connectionPool.send(exchange);
  return { offset: Number(topics[0].partitions[0].baseOffset), throttledMs: throttleTime + clientSideThrottleTime };
}
