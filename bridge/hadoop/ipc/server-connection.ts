import { setMaxListeners } from 'node:events';
import type { Socket } from 'node:net';
import type { Address } from '../../base/address.ts';
import { BridgeError } from '../../base/errors.ts';
import { ByteQueue } from './byte-queue.ts';
import { protocolOf } from './connection-header.ts';
import { CALL_ID_BYTES, encodeOpening, takeFrame, takeGreeting } from './framing.ts';
import { errorReply } from './messages.ts';
import { passThrough } from './pass-through.ts';
import { MAX_IPC_BYTES, malformed } from './reader.ts';

export const MAX_CALLS_IN_FLIGHT = 64;
/** A header holds a class name and at most two user names. */
const MAX_HEADER_BYTES = 64 * 1024;
const STALL_TIMEOUT_MS = 60_000;
const SASL_REFUSAL =
  'mrbridge supports neither Kerberos nor token authentication. Use a cluster with hadoop.security.authentication=simple.';

export interface IpcService {
  /** The class name of the protocol whose calls go to `handle`. */
  protocol: string;
  /** Answers one call. `closed` aborts when the caller's connection ends; a rejection ends that connection. */
  handle(header: Buffer, call: Buffer, closed: AbortSignal): Promise<Buffer>;
  /** Where connections for any other protocol go. */
  passThrough: Address;
  /** Told why a connection was dropped. A client that merely goes away is no error. */
  onError(error: unknown): void;
}

/** One accepted socket: greeting, header, then calls, which are answered in whatever order they finish. */
export class ServerConnection {
  readonly #socket: Socket;
  readonly #service: IpcService;
  readonly #input = new ByteQueue();
  readonly #closed = new AbortController();
  #greeted = false;
  #header: Buffer | undefined;
  #callsInFlight = 0;
  #bytesInFlight = 0;

  constructor(socket: Socket, service: IpcService) {
    this.#socket = socket;
    this.#service = service;
    setMaxListeners(0, this.#closed.signal); // Every call in flight may listen.
  }

  start(): void {
    this.#socket
      .setTimeout(STALL_TIMEOUT_MS)
      .on('timeout', () => this.#dropIfStalled())
      .on('data', (chunk) => {
        this.#input.push(chunk);
        this.#advance();
      })
      .on('drain', () => this.#advance())
      .on('error', () => this.#socket.destroy())
      .on('close', () => this.#closed.abort());
  }

  #advance(): void {
    try {
      if (!this.#greeted) this.#readGreeting();
      if (this.#greeted && !this.#header) this.#readHeader();
      if (this.#header) this.#readCalls(this.#header);
    } catch (error) {
      this.#drop(error);
    }
  }

  #readGreeting(): void {
    const authentication = takeGreeting(this.#input);
    this.#greeted = authentication === 'simple';
    if (authentication !== 'sasl') return;
    // A SASL client now reads a status, a class and a message: an error reply without a call id.
    this.#stopReading().end(errorReply('org.apache.hadoop.security.AccessControlException', SASL_REFUSAL));
    this.#socket.resume();
    this.#service.onError(new BridgeError('UNSUPPORTED', SASL_REFUSAL));
  }

  #readHeader(): void {
    const header = takeFrame(this.#input, MAX_HEADER_BYTES);
    if (!header) return;
    if (protocolOf(header) === this.#service.protocol) {
      this.#header = Buffer.from(header);
      return;
    }
    const alreadyRead = Buffer.concat([encodeOpening(header), this.#input.take(this.#input.length)]);
    const client = this.#stopReading().setTimeout(0);
    passThrough(client, alreadyRead, this.#service.passThrough, (error) => this.#service.onError(error));
  }

  #readCalls(header: Buffer): void {
    while (this.#hasRoom()) {
      const frame = takeFrame(this.#input, MAX_IPC_BYTES);
      if (!frame) {
        this.#socket.resume();
        return;
      }
      if (frame.length < CALL_ID_BYTES) throw malformed('a call has no id');
      this.#answer(header, frame).catch((error) => this.#drop(error));
    }
    this.#socket.pause();
  }

  #hasRoom(): boolean {
    const repliesFlow = this.#socket.writable && !this.#socket.writableNeedDrain;
    return repliesFlow && this.#callsInFlight < MAX_CALLS_IN_FLIGHT && this.#bytesInFlight < MAX_IPC_BYTES;
  }

  async #answer(header: Buffer, frame: Buffer): Promise<void> {
    this.#callsInFlight++;
    this.#bytesInFlight += frame.length;
    const reply = await this.#service.handle(header, frame.subarray(CALL_ID_BYTES), this.#closed.signal);
    this.#callsInFlight--;
    this.#bytesInFlight -= frame.length;
    if (!this.#socket.writable) return;
    this.#socket.write(Buffer.concat([frame.subarray(0, CALL_ID_BYTES), reply]));
    this.#advance();
  }

  /** A client may be silent between calls, but not halfway through sending a frame or reading a reply. */
  #dropIfStalled(): void {
    const midFrame = !this.#header || (this.#input.length > 0 && !this.#socket.isPaused());
    if (!midFrame && !this.#socket.writableNeedDrain) return;
    const client = this.#socket.remoteAddress;
    this.#drop(new BridgeError('UNREACHABLE', `The Hadoop client at ${client} stalled for ${STALL_TIMEOUT_MS} ms.`));
  }

  #stopReading(): Socket {
    return this.#socket.removeAllListeners('data').removeAllListeners('drain');
  }

  #drop(error: unknown): void {
    if (this.#socket.destroyed) return;
    this.#socket.destroy();
    this.#service.onError(error);
  }
}
