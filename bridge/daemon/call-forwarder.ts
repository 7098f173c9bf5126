import { parseAddress } from '../base/address.ts';
import { messageOf } from '../base/errors.ts';
import type { KeyPair } from '../base/key-pair.ts';
import type { Logger } from '../base/logger.ts';
import { Notifier } from '../base/waiting.ts';
import type { Settings } from '../config/schema.ts';
import { CallEncryption } from '../control/call-encryption.ts';
import type { Call, Exchange, NodeReport, Reply } from '../control/messages.ts';
import { type ControlTopics, follow } from '../control/topics.ts';
import { protocolOf } from '../hadoop/ipc/connection-header.ts';
import { ConnectionPool } from '../hadoop/ipc/connection-pool.ts';
import {
  decodeHeartbeat,
  decodeHeartbeatReply,
  decodeVersionReply,
  errorReply,
  methodOf,
  type TaskStatus,
  TRACKER_PROTOCOL,
  versionCall,
} from '../hadoop/ipc/tracker-protocol.ts';
import type { AttemptState } from '../hadoop/master.ts';
import { encodeMessage } from '../kafka/envelope.ts';
import type { Connect, MessageLog } from '../kafka/log.ts';
import type { Metrics } from './metrics.ts';
import type { RelayRegistry } from './relay-registry.ts';
import type { Sessions } from './sessions.ts';

export interface CallForwarderParts {
  connect: Connect;
  topics: ControlTopics;
  settings: Pick<Settings, 'jobtracker'>;
  daemonId: string;
  key: KeyPair;
  sessions: Sessions;
  relays: RelayRegistry;
  metrics: Metrics;
  log: Logger;
}

/** By now the relay has given up and called directly. */
const STALE_MS = 10_000;
const MAX_CALLS_IN_FLIGHT = 256;
/** The JobTracker runs any public method that a call names, whatever protocol its connection was opened for. */
const TRACKER_METHODS = new Set([
  ...['heartbeat', 'getTaskCompletionEvents', 'reportTaskTrackerError', 'getFilesystemName', 'getSystemDir'],
  ...['getProtocolVersion', 'getBuildVersion', 'getVIVersion'],
]);

function stateOf({ state }: TaskStatus): AttemptState {
  if (state === 'SUCCEEDED') return 'succeeded';
  if (state.startsWith('FAILED')) return 'failed';
  return state.startsWith('KILLED') ? 'killed' : 'running';
}

/** Carries each relay's calls from Kafka to the JobTracker, and the replies back. It keeps none of them. */
export class CallForwarder {
  listening = false;
  inFlight = 0;
  readonly #parts: CallForwarderParts;
  readonly #encryption: CallEncryption;
  readonly #reader: MessageLog;
  readonly #writer: MessageLog;
  readonly #slotFreed = new Notifier();
  #jobTracker: ConnectionPool | undefined;
  #version: number | undefined;

  constructor(parts: CallForwarderParts) {
    this.#parts = parts;
    this.#encryption = new CallEncryption(parts.key);
    this.#reader = parts.connect(0);
    this.#writer = parts.connect(2000);
  }

  serve(signal: AbortSignal, onListening: () => void): Promise<void> {
    return follow<Call | Exchange | NodeReport>({
      kafka: this.#reader,
      partition: this.#parts.topics.inbox,
      signal,
      onMessage: (message) => this.#take(message),
      onState: (listening, error) => {
        if (this.listening && !listening)
          this.#parts.log.warn({ reason: messageOf(error) }, 'lost Kafka; relays go direct');
        this.listening = listening;
        if (listening) onListening();
      },
    });
  }

  close(): void {
    this.#reader.close();
    this.#writer.close();
    this.#jobTracker?.close();
  }

  async #take(message: Call | Exchange | NodeReport): Promise<void> {
    const { metrics, sessions, daemonId, log } = this.#parts;
    metrics.count('temporary');
    if (message.type === 'report') {
      const { host, progress } = message;
      this.#parts.relays.take(message);
      for (const [attempt, fraction] of Object.entries(progress))
        sessions.onTaskStatus(attempt, host, 'running', fraction);
    } else if (message.type === 'exchange') {
      this.#observeExchange(message).catch((error) =>
        log.warn({ reason: messageOf(error) }, 'could not read a heartbeat'),
      );
    } else if (message.daemonId === daemonId && Date.now() - message.clock < STALE_MS) {
      while (this.inFlight >= MAX_CALLS_IN_FLIGHT) await this.#slotFreed.wait(1000);
      this.inFlight++;
      this.#answer(message)
        .catch((error) => log.warn({ reason: messageOf(error) }, 'could not answer a call'))
        .finally(() => {
          this.inFlight--;
          this.#slotFreed.notify();
        });
    }
  }

  async #observeExchange({ header, reply, ...carried }: Exchange): Promise<void> {
    const call = this.#encryption.decrypt(carried);
    await this.#observe(Buffer.from(header, 'base64'), call, Buffer.from(reply, 'base64'));
  }

  async #answer({ relay, sequence, ...encoded }: Call): Promise<void> {
    const header = Buffer.from(encoded.header, 'base64');
    const call = this.#encryption.decrypt(encoded);
    // With no reply in it, the message sends the relay to the JobTracker at once, to meet the fault itself.
    const reply = await this.#ask(header, call).catch(() => undefined);
    const message: Reply = { type: 'reply', relay, sequence, reply: reply?.toString('base64') };
    await this.#writer.append(this.#parts.topics.repliesTo(relay), encodeMessage(message));
    if (reply && methodOf(call) === 'heartbeat') await this.#observe(header, call, reply);
  }

  async #ask(header: Buffer, call: Buffer): Promise<Buffer> {
    const { metrics, settings } = this.#parts;
    const method = methodOf(call);
    if (protocolOf(header) !== TRACKER_PROTOCOL || !TRACKER_METHODS.has(method)) {
      return errorReply('java.io.IOException', 'The mrbridge daemon forwards only the TaskTracker protocol.');
    }
    this.#jobTracker ??= new ConnectionPool(parseAddress(settings.jobtracker));
    metrics.calls.inc({ method });
    const stop = metrics.callSeconds.startTimer();
    return this.#jobTracker.call(header, call).finally(stop);
  }

  /** Tells the sessions what a heartbeat and its reply say of their tasks. */
  async #observe(header: Buffer, call: Buffer, reply: Buffer): Promise<void> {
    const { sessions, metrics } = this.#parts;
    this.#version ??= decodeVersionReply(await this.#ask(header, versionCall()));
    const { host, tasks } = decodeHeartbeat(call, this.#version).status;
    for (const task of tasks) sessions.onTaskStatus(task.attempt, host, stateOf(task), task.progress);
    for (const action of decodeHeartbeatReply(reply)?.actions ?? []) {
      metrics.actions.inc({ action: action.type });
      if (action.type === 'launch' && (action.kind === 'map' || action.kind === 'reduce')) {
        sessions.onTaskStatus(action.attempt, host, 'running', 0, true);
      }
    }
  }
}
