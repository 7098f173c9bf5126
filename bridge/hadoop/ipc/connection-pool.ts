import type { Address } from '../../base/address.ts';
import { withDeadline } from '../../base/waiting.ts';
import { IpcClient } from './client.ts';

const CALL_MS = 60_000;
const MAX_LINES = 16;

/** Connections to the JobTracker, one for each connection header, since the header names the calling user. */
export class JobTrackerLines {
  readonly #address: Address;
  readonly #lines = new Map<string, IpcClient>();

  constructor(address: Address) {
    this.#address = address;
  }

  call(header: Buffer, call: Buffer): Promise<Buffer> {
    const key = header.toString('base64');
    if (!this.#lines.has(key) && this.#lines.size >= MAX_LINES) this.close();
    const line = this.#lines.get(key) ?? new IpcClient(this.#address, header);
    this.#lines.set(key, line);
    return withDeadline(CALL_MS, undefined, (signal) => line.call(call, signal));
  }

  close(): void {
    for (const line of this.#lines.values()) line.close();
    this.#lines.clear();
  }
}
