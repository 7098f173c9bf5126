import { brotliCompressSync, brotliDecompressSync, constants, crc32 } from 'node:zlib';
import { BridgeError } from '../base/errors.ts';
import { KIB, MIB } from '../base/units.ts';

/*
 * Every message in Kafka, segment frames aside:
 *
 *   0        1          2          6
 *   | format | packing  | CRC-32   | JSON, plain or in brotli |
 *
 * The checksum is our own because kafkajs does not verify Kafka's.
 */
const FORMAT = 4;
/** Shuffles that are kept for a rerun may be of this one, or the next. */
const OLDEST_FORMAT = 2;
const HEADER_BYTES = 6;
const PLAIN = 0;
const BROTLI = 1;
const PACK_ABOVE = 4 * KIB;
const MAX_JSON_BYTES = 128 * MIB;

/** From format 3 on it covers the format too, which one flipped bit could turn into another. */
function checksum(format: number, packing: number, body: Buffer): number {
  return crc32(body, format < 3 ? packing : (format << 8) | packing);
}

export function encodeMessage(message: object): Buffer {
  const json = Buffer.from(JSON.stringify(message));
  const packing = json.length > PACK_ABOVE ? BROTLI : PLAIN;
  const body =
    packing === BROTLI ? brotliCompressSync(json, { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } }) : json;
  const header = Buffer.from([FORMAT, packing, 0, 0, 0, 0]);
  header.writeUInt32BE(checksum(FORMAT, packing, body), 2);
  return Buffer.concat([header, body]);
}

export function decodeMessage<Message>(bytes: Buffer): Message {
  if (bytes.length < HEADER_BYTES) throw new BridgeError('BAD_FORMAT', 'a message is cut short');
  if (bytes[0] < OLDEST_FORMAT || bytes[0] > FORMAT) {
    const next = 'use one release of mrbridge throughout';
    throw new BridgeError('BAD_FORMAT', `a message has format ${bytes[0]}, not ${OLDEST_FORMAT} to ${FORMAT}; ${next}`);
  }
  const body = bytes.subarray(HEADER_BYTES);
  if (checksum(bytes[0], bytes[1], body) !== bytes.readUInt32BE(2)) {
    throw new BridgeError('BAD_FORMAT', 'a message does not match its checksum');
  }
  // Whoever may write to the topic can give anything a true checksum.
  try {
    const json = bytes[1] === BROTLI ? brotliDecompressSync(body, { maxOutputLength: MAX_JSON_BYTES }) : body;
    return Object(JSON.parse(json.toString()));
  } catch {
    throw new BridgeError('BAD_FORMAT', 'a message holds no JSON');
  }
}
