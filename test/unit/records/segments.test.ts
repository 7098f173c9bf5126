import { deepStrictEqual, ok } from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { crc32 } from 'node:zlib';
import test from 'ava';
import fc from 'fast-check';
import { KIB, sum } from '../../../bridge/base/units.ts';
import { type Compression, FRAME_PAYLOAD_BYTES, Framer, unframe } from '../../../bridge/records/format/frames.ts';
import { type Layout, LineLayout, SegmentLayout } from '../../../bridge/records/format/layouts.ts';
import { Packer } from '../../../bridge/records/merge/packer.ts';
import { SortedRunReader } from '../../../bridge/records/merge/sorted-run-reader.ts';
import {
  anyRecord,
  arriving,
  bytesOf,
  chunkSizes,
  cut,
  drain,
  joined,
  listOf,
  type Plain,
  seeded,
  segmentOf,
  sourceOf,
  textOf,
} from './records.ts';

const LAYOUTS: [string, Layout, (record: Plain) => string][] = [
  ['segment', new SegmentLayout(), (record) => textOf(segmentOf([record]))],
  ['line', new LineLayout(Buffer.from('::')), ({ key, value, count }) => `${key}::${value}\n`.repeat(count)],
];

for (const [name, layout, spell] of LAYOUTS) {
  test(`the ${name} layout is spelt the same in blocks of any size`, (t) => {
    const property = fc.property(listOf(anyRecord, 20), fc.integer({ min: 1, max: 900 }), (records, blockBytes) => {
      const packer = new Packer(layout, blockBytes);
      const blocks = Array.from(packer.pack(sourceOf(records)), textOf);
      deepStrictEqual(blocks.join(''), records.map(spell).join(''));
      ok(blocks.every(({ length }) => length > 0 && length <= blockBytes));
      deepStrictEqual(packer.records, sum(records.map(({ count }) => count)));
      deepStrictEqual(packer.recordBytes, sum(records.map(({ key, value, count }) => (key + value).length * count)));
    });
    t.notThrows(() => fc.assert(property, seeded(100)));
  });

  test(`the ${name} layout takes a count that fills many blocks`, (t) => {
    const records = [1, 300_001, 2].map((count) => ({ key: 'the', value: '1', count }));
    t.true(joined(new Packer(layout, 4 * KIB).pack(sourceOf(records))).equals(bytesOf(records.map(spell).join(''))));
  });
}

test('the largest count survives a segment', (t) => {
  const records = [{ key: 'k', value: 'vv', count: 2 ** 31 - 1 }];
  const packer = new Packer(new SegmentLayout(), 64);
  const segment = joined(packer.pack(sourceOf(records)));
  t.is(segment.toString('hex'), '0102ffffffff076b7676');
  t.is(packer.recordBytes, 6_442_450_941);
  t.deepEqual(drain(new SortedRunReader(segment)), records);
});

/** `stale` is what the window holds beyond the bytes that were read. */
function readerOver(chunks: Buffer[], stale = '00'): SortedRunReader {
  return new SortedRunReader((into) => {
    const count = chunks.shift()?.copy(into) ?? 0;
    into.subarray(count, count + 16).fill(stale, 'hex');
    return count;
  });
}

test('a run reads back from memory, and from reads that stop anywhere', (t) => {
  const property = fc.property(listOf(anyRecord, 20), chunkSizes(1, 100), (records, sizes) => {
    deepStrictEqual(drain(new SortedRunReader(segmentOf(records))), records);
    deepStrictEqual(drain(readerOver(cut(segmentOf(records), sizes))), records);
  });
  t.notThrows(() => fc.assert(property, seeded(60)));
});

test('a run that is cut inside any part of a record is lost data', (t) => {
  const segment = segmentOf([{ key: 'key', value: 'v'.repeat(130), count: 200 }]);
  for (let length = 1; length < segment.length; length++) {
    const part = segment.subarray(0, length);
    t.throws(() => drain(new SortedRunReader(part)), { code: 'DATA_LOST' }, `${length} bytes in memory`);
    for (const stale of ['00', '7f', 'ff', 'ffffff0f', '808080800f'])
      t.throws(() => drain(readerOver([part], stale)), { code: 'DATA_LOST' }, `${length} bytes on disk, then ${stale}`);
  }
  const large = segmentOf([{ key: 'key', value: 'v'.repeat(70 * KIB), count: 1 }]);
  t.throws(() => drain(readerOver([large.subarray(0, -1)])), { code: 'DATA_LOST' });
});

test('a header with a number past 31 bits is lost data', (t) => {
  for (const header of ['ffffffff0f0101', '01ffffffff0f01', '0101ffffffff0f'])
    t.throws(() => drain(new SortedRunReader(Buffer.from(`${header}6b76`, 'hex'))), { code: 'DATA_LOST' }, header);
});

function framed(blocks: Buffer[], compression: Compression): Buffer[] {
  const framer = new Framer(compression);
  return blocks.map((block) => framer.frame(block));
}

async function unframed(stored: Buffer[], blocks: Buffer[]): Promise<Buffer> {
  const whole = Buffer.concat(blocks);
  const pieces: Buffer[] = [];
  for await (const piece of unframe(arriving(stored), { bytes: whole.length, checksum: crc32(whole) }))
    pieces.push(piece);
  return Buffer.concat(pieces);
}

const BLOCKS = ['first ', 'other ', 'third '].map((word) => Buffer.from(word.repeat(30)));

test('frames give back their blocks, wherever they are cut', async (t) => {
  const block = fc
    .tuple(fc.uint8Array({ minLength: 1 }), fc.integer({ min: 1, max: 400 }))
    .map(([pattern, length]) => Buffer.alloc(length, pattern));
  const modes = fc.constantFrom<Compression>('auto', 'always', 'never');
  const property = fc.asyncProperty(listOf(block, 5), modes, chunkSizes(1, 60), async (blocks, mode, sizes) => {
    deepStrictEqual(await unframed(cut(Buffer.concat(framed(blocks, mode)), sizes), blocks), Buffer.concat(blocks));
  });
  await t.notThrowsAsync(fc.assert(property, seeded(80)));
});

test('a plain frame of format 1 has a fixed spelling', (t) => {
  t.is(framed([Buffer.from('abc')], 'never')[0].toString('hex'), '010000000003616263');
});

test('auto compresses only what shrinks well, and judges each shipment anew', (t) => {
  const noise = createHash('shake128', { outputLength: 64 * KIB }).digest();
  const framer = new Framer('auto');
  t.is(framer.frame(noise).length, 64 * KIB + 6);
  framer.recycle();
  t.is(framer.heldBytes, 0);
  t.true(framer.frame(Buffer.alloc(64 * KIB, 'word\t1')).length < KIB);
});

test('frames of one shipment do not overwrite each other past a slab', async (t) => {
  const blocks = Array.from({ length: 11 }, (_, i) => Buffer.alloc(FRAME_PAYLOAD_BYTES, i));
  t.true((await unframed(framed(blocks, 'never'), blocks)).equals(Buffer.concat(blocks)));
});

function* withEachBitFlipped(bytes: Buffer): Generator<[bit: number, damaged: Buffer]> {
  for (let bit = 0; bit < bytes.length * 8; bit++) {
    const damaged = Buffer.from(bytes);
    damaged[bit >> 3] ^= 1 << (bit & 7);
    yield [bit, damaged];
  }
}

test('any flipped bit in plain frames is refused', async (t) => {
  const blocks = [Buffer.from('first block'), Buffer.from('last')];
  for (const [bit, damaged] of withEachBitFlipped(Buffer.concat(framed(blocks, 'never')))) {
    await t.throwsAsync(unframed([damaged], blocks), { code: 'BAD_FORMAT' }, `bit ${bit}`);
  }
});

test('a flipped bit in a compressed frame is refused, unless brotli decodes it to the same bytes', async (t) => {
  const blocks = BLOCKS.slice(0, 1);
  const [frame] = framed(blocks, 'always');
  t.is(frame[1], 1);
  for (const [bit, damaged] of withEachBitFlipped(frame)) {
    const outcome = await unframed([damaged], blocks).then(textOf, (error) => error.code);
    t.true(outcome === 'BAD_FORMAT' || outcome === textOf(blocks[0]), `bit ${bit}`);
  }
});

for (const mode of ['never', 'always'] as const) {
  test(`a missing, doubled, swapped or unfinished frame is refused (compress: ${mode})`, async (t) => {
    const [a, b, c] = framed(BLOCKS, mode);
    const cases = [[], [b, c], [a, c], [a, b], [a, a, b, c], [a, b, c, c], [a, a, c], [b, a, c]];
    for (const stored of [...cases, [a, b, c.subarray(0, -1)], [a, b, c, a.subarray(0, 3)]]) {
      await t.throwsAsync(unframed(stored, BLOCKS), { code: 'BAD_FORMAT' });
    }
  });
}
