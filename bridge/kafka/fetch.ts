import Fetch from 'kafkajs/src/protocol/requests/fetch/index.js';
import type { Broker } from './broker.ts';
import type { LogPartition, LogRecord } from './log.ts';

interface Answer {
  responses: { partitions: { messages: { offset: string; value: Buffer | null }[] }[] }[];
}

const FETCH_KEY = 1;
const MAX_ANSWER_BYTES = 10 * 1024 * 1024;
/** What Kafka has spoken since 2.3, and the size of its answer up to the records, less the topic's name. */
const USUAL = { version: 11, headerBytes: 62 };
/** Where things are in a batch of records. */
const BATCH = { length: 8, afterLength: 12, magic: 16, attributes: 21, count: 57, records: 61 };
const MAGIC = 2;
/** The one attribute that makes no difference here. */
const TIME_OF_APPEND = 0x08;

/**
 * The records of whole batches, if all are as `produce` writes them. kafkajs takes several times as long over each,
 * and every reducer reads every map's tag.
 */
export function plainRecords(bytes: Buffer): LogRecord[] | undefined {
  const records: LogRecord[] = [];
  let at = 0;
  const varint = (): number => {
    let zigzag = 0;
    for (let scale = 1, more = true; more; scale *= 128) {
      zigzag += (bytes[at] & 0x7f) * scale;
      more = bytes[at++] >= 0x80;
    }
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  };
  while (at + BATCH.records <= bytes.length) {
    const batch = at;
    const end = batch + BATCH.afterLength + bytes.readUInt32BE(batch + BATCH.length);
    if (end > bytes.length) break;
    if (bytes[batch + BATCH.magic] !== MAGIC || bytes.readInt16BE(batch + BATCH.attributes) & ~TIME_OF_APPEND)
      return undefined;
    const first = bytes.readUInt32BE(batch) * 2 ** 32 + bytes.readUInt32BE(batch + 4);
    at += BATCH.records;
    for (let left = bytes.readInt32BE(batch + BATCH.count); left > 0; left--) {
      const recordEnd = varint() + at++; // and past its attributes
      varint(); // its time
      const offset = first + varint();
      const [keyLength, length] = [varint(), varint()];
      if (keyLength !== -1 || length < 0 || at + length + 1 !== recordEnd || recordEnd > end) return undefined;
      records.push({ offset, value: bytes.subarray(at, at + length) });
      at = recordEnd;
    }
    if (at !== end) return undefined;
  }
  return records.length > 0 ? records : undefined;
}

/** What a partition's leader has from the batch on that holds `offset`. */
export async function fetchRecords(
  leader: Broker,
  { topic, partition }: LogPartition,
  { offset, maxBytes, waitMs }: { offset: number; maxBytes: number; waitMs: number },
): Promise<LogRecord[]> {
  const exchangeFor = leader.lookupRequest(FETCH_KEY, Fetch);
  const { request, response } = exchangeFor({
    replicaId: -1,
    isolationLevel: 0,
    maxWaitTime: waitMs,
    minBytes: 1,
    maxBytes: MAX_ANSWER_BYTES,
    rackId: '',
    topics: [{ topic, partitions: [{ partition, fetchOffset: String(offset), maxBytes }] }],
  });
  const start = USUAL.headerBytes + topic.length;
  let plain: LogRecord[] | undefined;
  const decode = (bytes: Buffer): Promise<unknown> => {
    if (
      request.apiVersion === USUAL.version &&
      bytes.length > start &&
      bytes.readInt32BE(start - 4) === bytes.length - start
    )
      plain = plainRecords(bytes.subarray(start));
    // kafkajs still sees to errors and quotas, in an answer that has no records.
    return response.decode(plain ? Buffer.concat([bytes.subarray(0, start - 4), Buffer.alloc(4)]) : bytes);
  };
  const { responses } = await leader.connectionPool.send<Answer>({ request, response: { ...response, decode } });
  const others = responses[0]?.partitions[0]?.messages ?? [];
  return plain ?? others.map((record) => ({ offset: Number(record.offset), value: record.value ?? Buffer.alloc(0) }));
}
