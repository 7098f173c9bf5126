import { createCipheriv } from 'node:crypto';
import { createWriteStream, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';

const BATCH = 10_000;

export function writeChunks(file: string, chunks: Iterable<string | Buffer>): Promise<void> {
  return pipeline(chunks, createWriteStream(file));
}

/** The same stream of random bytes on every machine. */
function randomSource(): (bytes: number) => Buffer {
  const cipher = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16));
  return (bytes) => cipher.update(Buffer.alloc(bytes));
}

function* batches(records: number, bytesEach: number, line: (random: Buffer, n: number) => string): Generator<string> {
  const random = randomSource();
  for (let first = 0; first < records; first += BATCH) {
    const count = Math.min(BATCH, records - first);
    const bytes = random(count * bytesEach);
    yield Array.from({ length: count }, (_, i) =>
      line(bytes.subarray(i * bytesEach, (i + 1) * bytesEach), first + i),
    ).join('');
  }
}

/** Random 100-byte records with 10-byte keys. */
export function sortRecords(records: number): Generator<string> {
  return batches(records, 75, (random) => {
    const text = random.toString('base64');
    return `${text.slice(0, 10)}\t${text.slice(10, 98)}\n`;
  });
}

/** A user, a time that no other event has, and a payload. */
export function events(records: number): Generator<string> {
  return batches(records, 27, (random, n) => {
    const time = 1_600_000_000 + ((n * 7_368_787) % 100_000_007);
    return `user${random.readUInt32BE(0) % 100_000}\t${time}\t${random.toString('base64', 3)}\n`;
  });
}

/** Keys whose frequency falls with their rank. Of 5,000 the first has 11%, under a fair share for eight reducers. */
export function zipfKeys(records: number): Generator<string> {
  let total = 0;
  const bounds = Array.from({ length: 5000 }, (_, rank) => {
    total += 1 / (rank + 1);
    return total;
  });
  return batches(records, 4, (random) => {
    const point = (random.readUInt32BE(0) / 2 ** 32) * total;
    return `key${String(bounds.findIndex((bound) => point < bound) * 7919).padStart(8, '0')}\t1\n`;
  });
}

export function* books(folder: string, times: number): Generator<Buffer> {
  const texts = readdirSync(folder)
    .filter((name) => name.endsWith('.txt'))
    .sort()
    .map((name) => readFileSync(join(folder, name)));
  for (let i = 0; i < times; i++) yield* texts;
}

/** One line for each listener of a HetRec user_artists.dat: the user, then their artists. */
export function artistLists(file: string): string {
  const lists = new Map<string, string[]>();
  for (const row of readFileSync(file, 'utf8').trim().split(/\r?\n/).slice(1)) {
    const [user, artist] = row.split('\t');
    lists.set(user, [...(lists.get(user) ?? []), artist]);
  }
  return [...lists].map(([user, artists]) => `${user}\t${artists.join(' ')}\n`).join('');
}

/** The lines of a folder's files, cut into so many pieces of about as many lines each. */
export function* piecesOf(folder: string, pieces: number): Generator<Buffer> {
  const texts = readdirSync(folder)
    .sort()
    .map((name) => readFileSync(join(folder, name), 'latin1'));
  const lines = texts.flatMap((text) => text.match(/[^\n]+/g) ?? []);
  const startOf = (piece: number): number => Math.floor((piece * lines.length) / pieces);
  for (let piece = 0; piece < pieces; piece++) {
    const own = lines.slice(startOf(piece), startOf(piece + 1));
    yield Buffer.from(own.map((line) => `${line}\n`).join(''), 'latin1');
  }
}
