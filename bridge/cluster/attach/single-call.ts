import { connect } from 'node:net';
import { parseAddress } from '../../base/address.ts';
import { BridgeError } from '../../base/errors.ts';
import { currentUser } from '../../config/connections.ts';
import { encodeHeader } from '../../hadoop/ipc/connection-header.ts';
import { encodeCallFrame, encodeOpening } from '../../hadoop/ipc/framing.ts';
import { type RemoteFailure, readFailure, summarise } from '../../hadoop/ipc/messages.ts';
import { type ObjectType, readObject } from '../../hadoop/ipc/object-writable.ts';
import { CutInput, Reader } from '../../hadoop/ipc/reader.ts';

const ANSWER_MS = 10_000;

function refusal(address: string, failure: RemoteFailure): BridgeError {
  // A secured server fails the whole connection; a service ACL does too, but with an AuthorizationException.
  if (failure.fatal && failure.className.endsWith('.AccessControlException')) {
    const next = 'Use a cluster with hadoop.security.authentication=simple.';
    return new BridgeError('UNSUPPORTED', `${address} requires Kerberos, which mrbridge does not support. ${next}`);
  }
  return new BridgeError('REFUSED', summarise(failure));
}

/**
 * Makes one IPC call on a connection of its own, and hangs up once `type` has read what it wants. IpcClient must
 * find the end of every reply, which cannot be done for a class whose layout depends on a version not yet known.
 */
export async function callOnce<T>(address: string, protocol: string, call: Buffer, type: ObjectType<T>): Promise<T> {
  const socket = connect(parseAddress(address));
  const timer = setTimeout(() => socket.destroy(new Error(`no answer in ${ANSWER_MS / 1000} s`)), ANSWER_MS);
  socket.write(Buffer.concat([encodeOpening(encodeHeader(protocol, currentUser())), encodeCallFrame(0, call)]));
  let received = Buffer.alloc(0);
  try {
    for await (const chunk of socket) {
      received = Buffer.concat([received, chunk]);
      const reader = new Reader(received);
      try {
        reader.int(); // The call id.
        const failure = readFailure(reader);
        if (failure) throw refusal(address, failure);
        return readObject(reader, type);
      } catch (error) {
        if (!(error instanceof CutInput)) throw error;
      }
    }
    throw new Error('it closed the connection');
  } finally {
    clearTimeout(timer);
    socket.destroy();
  }
}
