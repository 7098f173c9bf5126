import type { Address } from '../../base/address.ts';
import { withDeadline } from '../../base/waiting.ts';
import { IpcClient } from './client.ts';

const CALL_MS = 60_000;
const MAX_CONNECTIONS = 16;

/** Connections to the JobTracker, one for each connection header, since the header names the calling user. */
export class ConnectionPool {
  readonly #address: Address;
  readonly #clients = new Map<string, IpcClient>();

  constructor(address: Address) {
    this.#address = address;
  }

  call(header: Buffer, call: Buffer): Promise<Buffer> {
    const key = header.toString('base64');
    if (!this.#clients.has(key) && this.#clients.size >= MAX_CONNECTIONS) this.close();
    const client = this.#clients.get(key) ?? new IpcClient(this.#address, header);
    this.#clients.set(key, client);
    return withDeadline(CALL_MS, undefined, (signal) => client.call(call, signal));
  }

  close(): void {
    for (const client of this.#clients.values()) client.close();
    this.#clients.clear();
  }
}
