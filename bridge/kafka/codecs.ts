import kafkajs from 'kafkajs';

// A broker may recompress what it is sent, and kafkajs knows only gzip. Each library loads when it is first needed.

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;

/** Brokers write Snappy as Xerial's library frames it: a header, then blocks that each follow their length. */
function* snappyBlocks(bytes: Buffer): Generator<Buffer> {
  if (!bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return yield bytes;
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length; ) {
    const end = at + 4 + bytes.readUInt32BE(at);
    yield bytes.subarray(at + 4, end);
    at = end;
  }
}

const DECODERS: Record<'Snappy' | 'LZ4' | 'ZSTD', (bytes: Buffer) => Promise<Uint8Array[]>> = {
  async Snappy(bytes) {
    const { uncompress } = (await import('snappyjs')).default;
    return [...snappyBlocks(bytes)].map((block) => uncompress(block));
  },
  LZ4: async (bytes) => [(await import('lz4js')).default.decompress(bytes)],
  ZSTD: async (bytes) => [(await import('fzstd')).decompress(bytes)],
};

export function registerCodecs(): void {
  for (const [name, decode] of Object.entries(DECODERS)) {
    const codec = { decompress: async (bytes: Buffer): Promise<Buffer> => Buffer.concat(await decode(bytes)) };
    kafkajs.CompressionCodecs[kafkajs.CompressionTypes[name as keyof typeof DECODERS]] = () => codec;
  }
}
