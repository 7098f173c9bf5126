import { brotliCompressSync, brotliDecompressSync, constants, crc32 } from 'node:zlib';
import { type BlockSequence, ENCRYPTION_BYTES } from '../../base/encryption.ts';
import { BridgeError } from '../../base/errors.ts';
import { KIB, MIB } from '../../base/units.ts';

/*
 * A segment's entries are cut into frames, each of which fits in a Kafka message:
 *
 *   0        1         2                6
 *   | format | packing | payload length | entries, plain or in brotli |
 *
 * In format 3 the payload is encrypted, as the next block of its segment's sequence, and its tag covers the header too.
 * So the tags show any frame that was changed or moved, the segment's size shows one that is missing at the end, and
 * there is no checksum. Format 2, which is only read, left the header to the segment's checksum.
 */
const CLEAR_FORMAT = 1;
const CHECKSUMMED_ENCRYPTED_FORMAT = 2;
const ENCRYPTED_FORMAT = 3;
const HEADER_BYTES = 6;
const PLAIN = 0;
const BROTLI = 1;
export const FRAME_PAYLOAD_BYTES = 896 * KIB;

const SLAB_BYTES = 8 * MIB;
const SAMPLE_BYTES = 32 * KIB;
/** Below this ratio, compressing costs more time than it saves in Kafka or HDFS. */
const WORTHWHILE_RATIO = 2.5;

export type Pieces = AsyncIterable<Buffer> | Iterable<Buffer>;

export type Compression = 'auto' | 'always' | 'never';

export function compress(block: Buffer): Buffer {
  return brotliCompressSync(block, { chunkSize: block.length + KIB, params: { [constants.BROTLI_PARAM_QUALITY]: 0 } });
}

/** Makes frames in slabs that serve one shipment after another, so that memory does not wait on the collector. */
export class Framer {
  /** The size of the frames made since the last `recycle`. */
  heldBytes = 0;
  readonly #compression: Compression;
  readonly #slabs: Buffer[] = [];
  #slab = 0;
  #used = 0;
  #compressing: boolean | undefined;

  constructor(compression: Compression) {
    this.#compression = compression;
  }

  frame(block: Buffer, sequence?: BlockSequence): Buffer {
    const packed = this.#shouldCompress(block) ? compress(block) : block;
    const payload = packed.length < block.length ? packed : block;
    const length = payload.length + (sequence ? ENCRYPTION_BYTES : 0);
    const frame = this.#take(HEADER_BYTES + length);
    frame[0] = sequence ? ENCRYPTED_FORMAT : CLEAR_FORMAT;
    frame[1] = payload === block ? PLAIN : BROTLI;
    frame.writeUInt32BE(length, 2);
    let at = HEADER_BYTES;
    for (const piece of sequence?.encrypt(payload, frame.subarray(0, HEADER_BYTES)) ?? [payload])
      at += piece.copy(frame, at);
    return frame;
  }

  /** Every frame made so far may be overwritten from now on. */
  recycle(): void {
    this.#slab = 0;
    this.#used = 0;
    this.heldBytes = 0;
    this.#compressing = undefined;
  }

  #shouldCompress(block: Buffer): boolean {
    if (this.#compression !== 'auto') return this.#compression === 'always';
    if (block.length < SAMPLE_BYTES) return false;
    this.#compressing ??= compress(block.subarray(-SAMPLE_BYTES)).length * WORTHWHILE_RATIO < SAMPLE_BYTES;
    return this.#compressing;
  }

  #take(length: number): Buffer {
    if (this.#used + length > SLAB_BYTES) {
      this.#slab++;
      this.#used = 0;
    }
    this.#slabs[this.#slab] ??= Buffer.allocUnsafeSlow(SLAB_BYTES);
    this.#used += length;
    this.heldBytes += length;
    return this.#slabs[this.#slab].subarray(this.#used - length, this.#used);
  }
}

function corrupt(what: string): BridgeError {
  return new BridgeError('BAD_FORMAT', what);
}

export function decompress(pieces: Buffer[], mostBytes: number): Buffer {
  const packed = pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
  try {
    return brotliDecompressSync(packed, { chunkSize: mostBytes + KIB, maxOutputLength: mostBytes });
  } catch {
    throw corrupt('a frame cannot be decompressed');
  }
}

/** The payloads of frames that arrive cut anywhere. Plain ones pass through piece by piece, uncopied. */
async function* payloads(stored: Pieces, format: number, sequence: BlockSequence | undefined): AsyncGenerator<Buffer> {
  const header = Buffer.alloc(HEADER_BYTES);
  let headerBytes = 0;
  let left = 0;
  let held: Buffer[] = [];
  for await (const chunk of stored) {
    for (let at = 0; at < chunk.length; ) {
      if (headerBytes < HEADER_BYTES) {
        header[headerBytes++] = chunk[at++];
        if (headerBytes < HEADER_BYTES) continue;
        left = header.readUInt32BE(2);
        if (header[0] !== format || header[1] > BROTLI || left > FRAME_PAYLOAD_BYTES + ENCRYPTION_BYTES)
          throw corrupt('a frame header is damaged');
      }
      const piece = chunk.subarray(at, at + left);
      at += piece.length;
      left -= piece.length;
      if (header[1] === PLAIN && !sequence) yield piece;
      else held.push(piece);
      if (left > 0) continue;
      if (held.length > 0) {
        const payload = sequence?.decrypt(held, format === ENCRYPTED_FORMAT ? header : undefined) ?? held;
        yield* header[1] === BROTLI ? [decompress(payload, FRAME_PAYLOAD_BYTES)] : payload;
      }
      held = [];
      headerBytes = 0;
    }
  }
  if (headerBytes > 0) throw corrupt('it ends in the middle of a frame');
}

/** A segment's entries. Nothing that it yields may be used until it has ended without an error. */
export async function* unframe(
  stored: Pieces,
  segment: { bytes: number; checksum?: number },
  sequence?: BlockSequence,
): AsyncGenerator<Buffer> {
  const encryptedFormat = segment.checksum === undefined ? ENCRYPTED_FORMAT : CHECKSUMMED_ENCRYPTED_FORMAT;
  const format = sequence ? encryptedFormat : CLEAR_FORMAT;
  let bytes = 0;
  let checksum = format === ENCRYPTED_FORMAT ? undefined : 0;
  for await (const piece of payloads(stored, format, sequence)) {
    if (piece.length === 0) continue;
    bytes += piece.length;
    if (bytes > segment.bytes) throw corrupt(`it has more than its ${segment.bytes} bytes`);
    if (checksum !== undefined) checksum = crc32(piece, checksum);
    yield piece;
  }
  if (bytes < segment.bytes) throw corrupt(`it has ${bytes} of its ${segment.bytes} bytes`);
  if (checksum !== segment.checksum) throw corrupt('it does not match its checksum');
}
