// Hadoop IPC version 4, from client to server:
//
//   once    "hrpc" | byte 4 | byte authentication method | int length | ConnectionHeader
//   call    int length | int call id | call
//   ping    int -1

import { BridgeError } from '../../base/errors.ts';
import type { ByteQueue } from './byte-queue.ts';
import { malformed } from './reader.ts';
import { Writer } from './writer.ts';

const MAGIC = Buffer.from('hrpc');
const VERSION = 4;
const SIMPLE_AUTHENTICATION = 0x50;
const GREETING = Buffer.of(...MAGIC, VERSION, SIMPLE_AUTHENTICATION);
const LENGTH_BYTES = 4;
const PING = -1;

export const CALL_ID_BYTES = 4;

export function encodeOpening(header: Buffer): Buffer {
  return new Writer().bytes(GREETING).int(header.length).bytes(header).finish();
}

export function encodeCallFrame(id: number, call: Buffer): Buffer {
  const length = CALL_ID_BYTES + call.length;
  return new Writer().int(length).int(id).bytes(call).finish();
}

/** Takes the greeting, once it has arrived, and says how the client wants to authenticate. */
export function takeGreeting(input: ByteQueue): 'simple' | 'sasl' | undefined {
  if (input.length < GREETING.length) return undefined;
  const greeting = input.take(GREETING.length);
  if (!greeting.subarray(0, MAGIC.length).equals(MAGIC)) throw malformed('the connection does not open with "hrpc"');
  const [version, authentication] = greeting.subarray(MAGIC.length);
  if (version !== VERSION) {
    throw new BridgeError(
      'UNSUPPORTED',
      `A client speaks Hadoop IPC version ${version}. Only version ${VERSION}, of Hadoop 0.20.205 and 1.x, is supported.`,
    );
  }
  return authentication === SIMPLE_AUTHENTICATION ? 'simple' : 'sasl';
}

/** Takes the next frame, once it has arrived, dropping any pings before it. */
export function takeFrame(input: ByteQueue, maxBytes: number): Buffer | undefined {
  while (input.length >= LENGTH_BYTES) {
    const length = input.peek().readInt32BE();
    if (length === PING) {
      input.take(LENGTH_BYTES);
      continue;
    }
    if (length < 0 || length > maxBytes) throw malformed(`a frame of ${length} bytes is outside 0 to ${maxBytes}`);
    if (input.length < LENGTH_BYTES + length) return undefined;
    return input.take(LENGTH_BYTES + length).subarray(LENGTH_BYTES);
  }
  return undefined;
}
