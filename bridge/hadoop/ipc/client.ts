import { type Address, formatAddress } from '../../base/address.ts';
import { BridgeError } from '../../base/errors.ts';
import { abandoned, ClientConnection, unreachable } from './client-connection.ts';

export const MAX_PENDING_CALLS = 16_384;

/** Calls a Hadoop IPC server. Connects on the first call, and again on the first call after a loss or a timeout. */
export class IpcClient {
  readonly #address: Address;
  readonly #header: Buffer;
  /** The current connection, and earlier ones whose last calls are still waiting. */
  readonly #connections = new Set<ClientConnection>();
  #current: ClientConnection | undefined;
  #pendingCalls = 0;
  #closed = false;

  constructor(address: Address, header: Buffer) {
    this.#address = address;
    this.#header = header;
  }

  /**
   * Resolves with the reply, even one that holds a Java exception. `signal` is the deadline, for connecting too.
   * A call is never sent twice: after UNREACHABLE, the server may or may not have run it.
   */
  async call(call: Buffer, signal: AbortSignal): Promise<Buffer> {
    if (this.#closed) throw this.#closedError();
    if (signal.aborted) throw abandoned(this.#address, signal);
    if (this.#pendingCalls >= MAX_PENDING_CALLS) {
      const server = formatAddress(this.#address);
      throw new BridgeError(
        'LIMIT_EXCEEDED',
        `${MAX_PENDING_CALLS} calls are already waiting for Hadoop at ${server}.`,
      );
    }
    this.#pendingCalls++;
    try {
      return await this.#connection().call(call, signal);
    } finally {
      this.#pendingCalls--;
    }
  }

  /** Rejects the calls that are waiting, and all later ones. */
  close(): void {
    this.#closed = true;
    for (const connection of this.#connections) connection.fail(this.#closedError());
  }

  #connection(): ClientConnection {
    if (this.#current?.takesCalls) return this.#current;
    const connection = new ClientConnection(this.#address, this.#header, () => this.#connections.delete(connection));
    this.#connections.add(connection);
    this.#current = connection;
    return connection;
  }

  #closedError(): BridgeError {
    return unreachable(this.#address, 'the client was closed');
  }
}
