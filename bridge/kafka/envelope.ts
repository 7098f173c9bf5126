import { brotliCompressSync, brotliDecompressSync, constants, crc32 } from 'node:zlib';
import { BridgeError } from '../base/errors.ts';
import { KIB, MIB } from '../base/units.ts';

/*
 * Every message in Kafka, segment frames aside:
 *
 *   0        1          2          6
 *   | format | packing  | CRC-32   | JSON, plain or in brotli |
 *
 * The checksum is our own because kafkajs does not verify Kafka's. A message carries the lowest format that says what
 * it has to, so that processes of an earlier release can read all that they know of.
 */
const FORMATS = [1, 2];
const HEADER_BYTES = 6;
const PLAIN = 0;
const BROTLI = 1;
const PACK_ABOVE = 4 * KIB;
const MAX_JSON_BYTES = 128 * MIB;

export function seal(message: object, format: 1 | 2 = 1): Buffer {
  const json = Buffer.from(JSON.stringify(message));
  const packing = json.length > PACK_ABOVE ? BROTLI : PLAIN;
  const body =
    packing === BROTLI ? brotliCompressSync(json, { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } }) : json;
  const header = Buffer.from([format, packing, 0, 0, 0, 0]);
  header.writeUInt32BE(crc32(body, packing), 2);
  return Buffer.concat([header, body]);
}

export function unseal<Message>(bytes: Buffer): Message {
  if (bytes.length < HEADER_BYTES) throw new BridgeError('BAD_FORMAT', 'a message is cut short');
  if (!FORMATS.includes(bytes[0])) {
    const next = 'use one release of mrbridge throughout';
    throw new BridgeError('BAD_FORMAT', `a message has format ${bytes[0]}, not ${FORMATS.join(' or ')}; ${next}`);
  }
  const body = bytes.subarray(HEADER_BYTES);
  if (crc32(body, bytes[1]) !== bytes.readUInt32BE(2)) {
    throw new BridgeError('BAD_FORMAT', 'a message does not match its checksum');
  }
  const json = bytes[1] === BROTLI ? brotliDecompressSync(body, { maxOutputLength: MAX_JSON_BYTES }) : body;
  return JSON.parse(json.toString());
}
