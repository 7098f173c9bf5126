import { systemClock } from '../base/clock.ts';
import { BridgeError } from '../base/errors.ts';
import { retry } from '../base/waiting.ts';
import type { LogPartition, LogRecord, Partitions } from './log.ts';

/** For how long a new leader may hide records that the old one acknowledged. */
const LEADER_LAG_MS = 10_000;
const THROTTLED_MS = 600_000;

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

/** The value that an append returned this offset for. */
export async function storedValue(
  kafka: Partitions,
  from: LogPartition,
  offset: number,
  clock = systemClock,
): Promise<Buffer> {
  const [record] = await readStored(kafka, from, offset, 1, clock);
  if (record.offset !== offset) throw new BridgeError('BAD_FORMAT', `offset ${offset} is missing from ${from.topic}`);
  return record.value;
}
