// Kafka's record checksum, eight bytes a step. kafkajs's own takes one byte a step.
const CASTAGNOLI = 0x82f63b78;
const STEP = 8;

/** Row n holds what a byte contributes when n more bytes follow it. */
const TABLE = new Int32Array(STEP * 256);
for (let byte = 0; byte < 256; byte++) {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? CASTAGNOLI : 0);
  TABLE[byte] = crc;
}
for (let i = 256; i < TABLE.length; i++) TABLE[i] = (TABLE[i - 256] >>> 8) ^ TABLE[TABLE[i - 256] & 0xff];

export function crc32c(bytes: Buffer): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let crc = -1;
  let at = 0;
  for (const last = bytes.length - STEP; at <= last; at += STEP) {
    const low = crc ^ view.getInt32(at, true);
    const high = view.getInt32(at + 4, true);
    const ofHigh =
      TABLE[768 + (high & 0xff)] ^
      TABLE[512 + ((high >>> 8) & 0xff)] ^
      TABLE[256 + ((high >>> 16) & 0xff)] ^
      TABLE[high >>> 24];
    crc =
      ofHigh ^
      (TABLE[1792 + (low & 0xff)] ^ TABLE[1536 + ((low >>> 8) & 0xff)]) ^
      (TABLE[1280 + ((low >>> 16) & 0xff)] ^ TABLE[1024 + (low >>> 24)]);
  }
  for (; at < bytes.length; at++) crc = (crc >>> 8) ^ TABLE[(crc ^ bytes[at]) & 0xff];
  return ~crc >>> 0;
}
