import { systemClock } from '../base/clock.ts';
import { BridgeError } from '../base/errors.ts';
import { KIB, MIB } from '../base/units.ts';
import { retry } from '../base/waiting.ts';
import type { LogPartition, LogRecord, Partitions } from './log.ts';

/** For how long a new leader may hide records that the old one acknowledged. */
const LEADER_LAG_MS = 10_000;
const THROTTLED_MS = 600_000;
const MAX_READ_BYTES = 4 * MIB;
/** A read goes on across so many records that are not wanted, and guesses that each is so large. */
const GAP = { records: 3, bytes: 8 * KIB };

/** Reads from an offset that Kafka has acknowledged, and waits out the empty answers that do not mean a loss. */
export async function readStored(
  kafka: Partitions,
  from: LogPartition,
  offset: number,
  maxBytes: number,
  clock = systemClock,
): Promise<LogRecord[]> {
  let empty: BridgeError | undefined;
  const worthRetrying = (error: unknown, elapsedMs: number): boolean =>
    error === empty && (empty?.code === 'REFUSED' || elapsedMs < LEADER_LAG_MS);
  return retry({ retryTimeoutMs: THROTTLED_MS, worthRetrying, clock }, async () => {
    const records = await kafka.read(from, offset, maxBytes, 0);
    if (records.length > 0) return records;
    empty =
      offset < (await kafka.endOffset(from))
        ? new BridgeError(
            'REFUSED',
            `Kafka has held back a read of ${from.topic} for ten minutes. Have its administrator raise the consumer ` +
              'quota, or use -D mrbridge.shuffle=pull.',
          )
        : new BridgeError('NOT_FOUND', `${from.topic} has no record at offset ${offset}.`);
    throw empty;
  });
}

function missing({ topic }: LogPartition, offset: number): BridgeError {
  return new BridgeError('BAD_FORMAT', `offset ${offset} is missing from ${topic}`);
}

/** The value that an append returned this offset for. */
export async function storedValue(
  kafka: Partitions,
  from: LogPartition,
  offset: number,
  clock = systemClock,
): Promise<Buffer> {
  const [record] = await readStored(kafka, from, offset, 1, clock);
  if (record.offset !== offset) throw missing(from, offset);
  return record.value;
}

/** The same for many records whose sizes are known, by offset. Those that lie close together come in one read. */
export async function storedValues(
  kafka: Partitions,
  from: LogPartition,
  records: { offset: number; bytes: number }[],
  clock = systemClock,
): Promise<Map<number, Buffer>> {
  const wanted = records.toSorted((a, b) => a.offset - b.offset);
  const values = new Map<number, Buffer>();
  for (let at = 0; at < wanted.length; ) {
    let { offset, bytes } = wanted[at];
    for (let i = at + 1; i < wanted.length && bytes < MAX_READ_BYTES; i++) {
      const gap = wanted[i].offset - wanted[i - 1].offset - 1;
      if (gap > GAP.records) break;
      bytes += wanted[i].bytes + gap * GAP.bytes;
    }
    for (const record of await readStored(kafka, from, offset, Math.ceil(bytes), clock))
      if (record.offset === wanted[at]?.offset) values.set(wanted[at++].offset, record.value);
    if (!values.has(offset)) throw missing(from, offset);
  }
  return values;
}
