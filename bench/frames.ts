// The CPU that framing map output and reading it back take, clear and encrypted, in one process and with no cluster.

import { randomBytes } from 'node:crypto';
import { Shipper } from '../bridge/agent/shipper.ts';
import { SecretKey } from '../bridge/base/encryption.ts';
import { MIB } from '../bridge/base/units.ts';
import { FRAME_PAYLOAD_BYTES, Framer, unframe } from '../bridge/records/format/frames.ts';
import type { Transport } from '../bridge/shuffle/transport/transport.ts';

const BLOCKS = 64;
const ROUNDS = 40;
const block = randomBytes(FRAME_PAYLOAD_BYTES);
const framer = new Framer('never');

async function* blocks(): AsyncGenerator<Buffer> {
  for (let n = 0; n < BLOCKS; n++) yield block;
}

/** Seconds of CPU per GiB. */
async function roundTrip(key: SecretKey | undefined): Promise<number> {
  let frames: Buffer[] = [];
  const store: Transport['store'] = async (_name, [segment]) => {
    frames = segment.frames;
    return [{ offsets: [] }];
  };
  const before = process.cpuUsage();
  const shipper = new Shipper({ store } as Transport, 'attempt', framer, key);
  await shipper.addCopy(0, { records: 0, recordBytes: 0 }, blocks());
  shipper.dispatch();
  await shipper.idle();
  let bytes = 0;
  for (const segment of shipper.segments.get(0) ?? [])
    for await (const piece of unframe(frames, segment, key?.sequence(segment.nonce))) bytes += piece.length;
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6 / (bytes / (1024 * MIB));
}

for (const key of [undefined, new SecretKey()]) {
  const rounds: number[] = [];
  while (rounds.length < ROUNDS) rounds.push(await roundTrip(key));
  const median = rounds.sort((a, b) => a - b)[ROUNDS / 2];
  console.log(`${key ? 'encrypted' : 'clear'}: ${median.toFixed(2)} s of CPU per GiB`);
}
