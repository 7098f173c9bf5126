import { isUtf8 } from 'node:buffer';
import { crc32 } from 'node:zlib';
import { KIB } from '../../base/units.ts';
import { preview } from '../format/bytes.ts';

/** Every reducer reads every tag, and so each map's heavy keys. */
const MOST_BYTES = KIB;

/** A key as text that no other key has: the whole of it or, if it is long or not UTF-8, its start and a checksum. */
export function keyText(key: Buffer): string {
  if (key.length <= MOST_BYTES && isUtf8(key)) return key.toString();
  return `${preview(key, 0, key.length)} (${key.length} bytes, CRC-32 ${crc32(key).toString(16)})`;
}
