import { connect, type Socket } from 'node:net';
import { type Address, formatAddress } from '../../base/address.ts';
import { BridgeError, messageOf } from '../../base/errors.ts';
import { needsKerberos } from '../master.ts';
import { encodeCallFrame, encodeOpening } from './framing.ts';
import { type RemoteFailure, summarise } from './messages.ts';
import { ReplySplitter } from './reply-splitter.ts';

/** What a secured server throws at a client that offers simple authentication. */
const AUTHENTICATION_REQUIRED = 'org.apache.hadoop.security.AccessControlException';
const MAX_CALL_ID = 2 ** 31 - 1;

interface PendingCall {
  resolve(reply: Buffer): void;
  reject(error: BridgeError): void;
}

export function unreachable(address: Address, reason: string, cause?: unknown): BridgeError {
  return new BridgeError('UNREACHABLE', `Could not reach Hadoop at ${formatAddress(address)}: ${reason}.`, { cause });
}

export function refusal(address: Address, failure: RemoteFailure): BridgeError {
  const server = `Hadoop at ${formatAddress(address)}`;
  if (failure.fatal && failure.className === AUTHENTICATION_REQUIRED) return needsKerberos(server);
  return new BridgeError(
    'REFUSED',
    `${server} refused the ${failure.fatal ? 'connection' : 'call'}: ${summarise(failure)}`,
  );
}

export function abandoned(address: Address, signal: AbortSignal): BridgeError {
  return unreachable(address, messageOf(signal.reason), signal.reason);
}

/** One socket and the calls that wait on it. */
export class ClientConnection {
  readonly #address: Address;
  readonly #socket: Socket;
  readonly #replies = new ReplySplitter();
  readonly #pending = new Map<number, PendingCall>();
  #nextId = 0;
  #retired = false;

  constructor(address: Address, header: Buffer, onClosed: () => void) {
    this.#address = address;
    this.#socket = connect({ host: address.host, port: address.port, noDelay: true, keepAlive: true })
      .on('data', (chunk) => this.#receive(chunk))
      .on('error', (error: NodeJS.ErrnoException) =>
        this.fail(unreachable(address, error.code ?? error.message, error)),
      )
      .on('end', () => this.fail(unreachable(address, 'it closed the connection')))
      .on('close', onClosed);
    this.#socket.write(encodeOpening(header));
  }

  get takesCalls(): boolean {
    return !this.#retired && !this.#socket.destroyed && this.#nextId <= MAX_CALL_ID;
  }

  async call(call: Buffer, signal: AbortSignal): Promise<Buffer> {
    const id = this.#nextId++;
    const abandon = () => {
      // The peer may be dead, so new calls go elsewhere. The others here may yet be answered, so they stay.
      this.#retired = true;
      this.#pending.get(id)?.reject(abandoned(this.#address, signal));
    };
    signal.addEventListener('abort', abandon);
    try {
      return await new Promise((resolve, reject) => {
        this.#pending.set(id, { resolve, reject });
        this.#socket.write(encodeCallFrame(id, call));
      });
    } finally {
      signal.removeEventListener('abort', abandon);
      this.#pending.delete(id);
      if (!this.takesCalls && this.#pending.size === 0) this.#socket.destroy();
    }
  }

  fail(error: BridgeError): void {
    this.#socket.destroy();
    for (const call of this.#pending.values()) call.reject(error);
  }

  #receive(chunk: Buffer): void {
    this.#replies.push(chunk);
    try {
      for (let next = this.#replies.take(); next; next = this.#replies.take()) {
        if (next.failure?.fatal) this.fail(refusal(this.#address, next.failure));
        else this.#pending.get(next.id)?.resolve(next.reply);
      }
    } catch (cause) {
      const message = `The answer from ${formatAddress(this.#address)} is not a JobTracker's. ${messageOf(cause)}`;
      this.fail(new BridgeError('BAD_FORMAT', message, { cause }));
    }
  }
}
