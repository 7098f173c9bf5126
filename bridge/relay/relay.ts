import { hostname, loadavg } from 'node:os';
import { parseAddress } from '../base/address.ts';
import { systemClock } from '../base/clock.ts';
import { BridgeError, messageOf } from '../base/errors.ts';
import type { Logger } from '../base/logger.ts';
import { backOff, pause } from '../base/waiting.ts';
import { useDaemonKeytab } from '../config/hadoop.ts';
import { controlKafkaOptions } from '../config/kafka.ts';
import type { Settings } from '../config/schema.ts';
import { type CallCounts, gapMs, REPORTS_PER_SECOND } from '../control/messages.ts';
import { ConnectionPool } from '../hadoop/ipc/connection-pool.ts';
import { serveIpc } from '../hadoop/ipc/server.ts';
import {
  decodeEventsCall,
  decodeHeartbeat,
  decodeHeartbeatReply,
  decodeVersionReply,
  type Heartbeat,
  methodOf,
  noEventsReply,
  quietHeartbeatReply,
  TRACKER_PROTOCOL,
  versionCall,
  withInterval,
} from '../hadoop/ipc/tracker-protocol.ts';
import { familyOf } from '../hadoop/versions.ts';
import { connectTo } from '../kafka/client.ts';
import { Absorber, isSettingUp, reportsFailure } from './absorber.ts';
import { BrokerRoute } from './broker-route.ts';

/** The interval that the TaskTracker is given. Its heartbeats no longer cost the master, so they can be frequent. */
const TICK_MS = 100;
/** An idle tracker's heartbeat is held this long, and answered the moment that there is work. */
const HOLD_MS = 2000;
const AFTER_FAILURE_MS = 10_000;
/** Hadoop's own client rests this long between tries to connect. A TaskTracker never rests after an error. */
const AWAY_MS = 1000;
const REPORT_MS = 500;
const IDLE_REPORT_MS = 5000;

/** Stands in for the JobTracker beside one TaskTracker. */
export class Relay {
  readonly calls: CallCounts = { absorbed: 0, brokered: 0, direct: 0 };
  readonly #route: BrokerRoute;
  readonly #direct: ConnectionPool;
  readonly #log: Logger;
  readonly #absorber = new Absorber();
  /** When each job's completion events were last asked for in vain. */
  readonly #emptyPolls = new Map<string, number>();
  #version: number | undefined;
  /** Whether this release says things that the relay cannot read. All of its calls are then passed on as they are. */
  #unreadable = false;
  #latest: Heartbeat | undefined;
  #failureAt = Number.NEGATIVE_INFINITY;

  constructor(route: BrokerRoute, direct: ConnectionPool, log: Logger) {
    this.#route = route;
    this.#direct = direct;
    this.#log = log;
  }

  async handle(header: Buffer, call: Buffer): Promise<Buffer> {
    const method = methodOf(call);
    // A tracker that starts anew may be another version.
    if (method === 'getProtocolVersion') [this.#version, this.#unreadable] = [undefined, false];
    if (this.#unreadable) return this.#callDirect(header, call);
    if (method === 'heartbeat') return this.#heartbeat(header, call);
    if (method === 'getTaskCompletionEvents') return this.#events(header, call);
    return this.#forward(header, call);
  }

  /** Sends the daemon the progress that absorbed heartbeats carried, so that a job still looks live. */
  async report(signal: AbortSignal): Promise<void> {
    let sent = { content: '', at: 0 };
    const restMs = (): number => gapMs(this.#route.news, REPORTS_PER_SECOND);
    for (; !signal.aborted; await pause(Math.max(REPORT_MS, restMs()), signal)) {
      const running = this.#latest?.status.tasks.filter(({ state }) => state === 'RUNNING') ?? [];
      const progress = Object.fromEntries(running.map((task) => [task.attempt, task.progress]));
      const content = JSON.stringify([progress, this.calls.brokered, this.calls.direct]);
      if (content === sent.content && performance.now() - sent.at < IDLE_REPORT_MS) continue;
      sent = { content, at: performance.now() };
      const host = this.#latest?.status.host ?? hostname();
      await this.#route.report({ host, load: loadavg(), progress, calls: this.calls });
    }
  }

  async #heartbeat(header: Buffer, call: Buffer): Promise<Buffer> {
    // A TaskTracker asks for the version only when it starts, so a restarted relay asks for itself.
    this.#version ??= decodeVersionReply(await this.#forward(header, versionCall()));
    const version = this.#version;
    const heartbeat = this.#read(() => decodeHeartbeat(call, version));
    if (!heartbeat) return this.#callDirect(header, call);
    this.#latest = heartbeat;
    if (reportsFailure(heartbeat)) this.#failureAt = performance.now();
    // Failures come in bursts. During one, a tracker that sets tasks up is served just as it would be without a relay.
    const afterFailure = performance.now() - this.#failureAt < AFTER_FAILURE_MS;
    const tickMs = (): number => (afterFailure ? Math.max(TICK_MS, this.#absorber.stockIntervalMs) : TICK_MS);
    if (!(await this.#mustForward(heartbeat))) {
      this.calls.absorbed++;
      return quietHeartbeatReply(heartbeat.responseId, tickMs());
    }
    const { news } = this.#route;
    this.#absorber.forwarding();
    // A late copy of a first contact would make the JobTracker drop the tracker's tasks, so it is never queued.
    const direct = heartbeat.initialContact || (afterFailure && isSettingUp(heartbeat));
    const reply = await (direct ? this.#callDirect(header, call) : this.#forward(header, call));
    if (direct) this.#route.copyToDaemon(header, call, reply);
    const decoded = this.#read(() => decodeHeartbeatReply(reply));
    if (!decoded) return reply;
    this.#absorber.acknowledge(heartbeat, decoded, news, performance.now());
    for (const action of decoded.actions) {
      if (action.type === 'launch' && action.splitLost) {
        this.#log.warn(
          { attempt: action.attempt },
          'a repeated launch has lost its split; the scheduler plugin prevents this',
        );
      }
    }
    return withInterval(reply, tickMs());
  }

  #read<T>(decode: () => T): T | undefined {
    try {
      return decode();
    } catch (error) {
      this.#log.warn({ reason: messageOf(error) }, 'heartbeats cannot be read, so calls go straight to the JobTracker');
      this.#unreadable = true;
      return undefined;
    }
  }

  async #mustForward(heartbeat: Heartbeat): Promise<boolean> {
    const heldUntil = performance.now() + (heartbeat.status.tasks.length === 0 ? HOLD_MS : 0);
    for (;;) {
      const { news } = this.#route;
      const now = performance.now();
      if (this.#absorber.reasonToForward(heartbeat, news, now)) return true;
      if (!news || now >= heldUntil) return false;
      await this.#route.beaconHeard.wait(heldUntil - now);
    }
  }

  /** The tracker polls for these at its heartbeat interval, which the relay has shortened. */
  async #events(header: Buffer, call: Buffer): Promise<Buffer> {
    const { job, from } = decodeEventsCall(call);
    const now = performance.now();
    for (const [polled, at] of this.#emptyPolls)
      if (now - at >= this.#absorber.stockIntervalMs) this.#emptyPolls.delete(polled);
    const known = this.#route.news?.events[job];
    if (known === undefined ? this.#emptyPolls.has(job) : known <= from) {
      this.calls.absorbed++;
      return noEventsReply();
    }
    const reply = await this.#forward(header, call);
    if (reply.equals(noEventsReply())) this.#emptyPolls.set(job, now);
    return reply;
  }

  async #forward(header: Buffer, call: Buffer): Promise<Buffer> {
    const reply = await this.#route.call(header, call);
    if (!reply) return this.#callDirect(header, call);
    this.calls.brokered++;
    return reply;
  }

  #callDirect(header: Buffer, call: Buffer): Promise<Buffer> {
    this.calls.direct++;
    return this.#direct.call(header, call).catch(async (error) => {
      await pause(backOff(0, AWAY_MS));
      throw error;
    });
  }
}

/** Serves until `signal` aborts. */
export async function runRelay(settings: Settings, log: Logger, signal: AbortSignal): Promise<void> {
  if (!familyOf(settings).hasControlPlane) {
    throw new BridgeError(
      'UNSUPPORTED',
      'This cluster has no JobTracker, so it needs no relay. Only Hadoop 0.20 and 1.x do.',
    );
  }
  const jobTracker = parseAddress(settings.jobtracker);
  const direct = new ConnectionPool(jobTracker);
  let relay: Relay;
  const server = await serveIpc({
    listen: parseAddress(settings['relay.address']),
    protocol: TRACKER_PROTOCOL,
    handle: (header, call) => relay.handle(header, call),
    passThrough: jobTracker,
    onError: (error) => log.warn({ reason: messageOf(error) }, 'closed a connection'),
  });
  try {
    useDaemonKeytab(settings);
    const connect = connectTo(controlKafkaOptions(settings));
    const route = new BrokerRoute({ connect, clock: systemClock, clusterId: settings['cluster.id'], log, signal });
    route.listen();
    relay = new Relay(route, direct, log);
    log.info({ address: settings['relay.address'] }, 'listening; calls go direct until the daemon is heard');
    await relay.report(signal);
  } finally {
    await server.close();
    direct.close();
  }
}
