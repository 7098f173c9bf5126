import { connect } from 'node:net';
import type { Address } from '../../base/address.ts';
import { BridgeError, messageOf } from '../../base/errors.ts';
import { MASTER_ANSWER_MS } from '../master.ts';
import { refusal, unreachable } from './client-connection.ts';
import { encodeCallFrame, encodeOpening } from './framing.ts';
import { readFailure } from './messages.ts';
import { type ObjectType, readObject } from './object-writable.ts';
import { CutInput, Reader } from './reader.ts';

/**
 * Makes one IPC call on a connection of its own, and hangs up once one of `types` has read what it wants. IpcClient
 * must find the end of every reply, which cannot be done for a class whose layout depends on a version not yet known.
 */
export async function callOnce<T>(
  address: Address,
  header: Buffer,
  call: Buffer,
  ...types: ObjectType<T>[]
): Promise<T> {
  const socket = connect(address);
  const timer = setTimeout(
    () => socket.destroy(new Error(`no answer in ${MASTER_ANSWER_MS / 1000} s`)),
    MASTER_ANSWER_MS,
  );
  socket.write(Buffer.concat([encodeOpening(header), encodeCallFrame(0, call)]));
  const chunks: Buffer[] = [];
  try {
    for await (const chunk of socket) {
      chunks.push(chunk);
      const reader = new Reader(Buffer.concat(chunks));
      try {
        reader.int(); // The call id.
        const failure = readFailure(reader);
        if (failure) throw refusal(address, failure);
        return readObject(reader, ...types);
      } catch (error) {
        if (!(error instanceof CutInput)) throw error;
      }
    }
    throw new Error('it closed the connection');
  } catch (error) {
    throw error instanceof BridgeError ? error : unreachable(address, messageOf(error), error);
  } finally {
    clearTimeout(timer);
    socket.destroy();
  }
}
