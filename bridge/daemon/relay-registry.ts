import type { Clock } from '../base/clock.ts';
import { type CallCounts, type NodeReport, REPORTS_PER_SECOND } from '../control/messages.ts';
import type { Readings } from '../history/views.ts';

type LastReport = Pick<NodeReport, 'host' | 'load' | 'calls'> & {
  at: number;
  /** When its count of calls last grew. */
  calledAt: number;
};

const ROUTES = ['absorbed', 'brokered', 'direct'] as const;
/** A relay reports every 5 s, and less often in a large cluster. */
const SILENT_MS = 15_000;
const SILENT_MS_PER_RELAY = 2000 / REPORTS_PER_SECOND;
/** A TaskTracker calls every few seconds, but its master gives it up only after ten minutes. */
const UNCALLED_MS = 30_000;
const FORGOTTEN_MS = 3_600_000;
const MINUTE_MS = 60_000;
const RECENT_MINUTES = 10;

/** What the relays have reported. */
export class RelayRegistry {
  readonly #clock: Clock;
  readonly #startedAt: number;
  /** By relay, since a relay learns its worker's name only from the first heartbeat. */
  readonly #relays = new Map<string, LastReport>();
  readonly #byMinute = new Map<number, CallCounts>();

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#startedAt = clock.monotonic();
  }

  take({ relay, host, load, calls }: NodeReport): void {
    const [last, at] = [this.#relays.get(relay), this.#clock.monotonic()];
    const before = last?.calls ?? calls;
    const calledAt = last && ROUTES.every((route) => calls[route] === before[route]) ? last.calledAt : at;
    this.#relays.set(relay, { host, load, calls, at, calledAt });
    const minute = Math.floor(this.#elapsedMs() / MINUTE_MS);
    const counts = this.#byMinute.get(minute) ?? { absorbed: 0, brokered: 0, direct: 0 };
    for (const route of ROUTES) counts[route] += Math.max(0, calls[route] - before[route]);
    this.#byMinute.set(minute, counts);
    for (const old of this.#byMinute.keys()) if (old < minute - RECENT_MINUTES) this.#byMinute.delete(old);
  }

  /** A relay that has restarted counts once. */
  read(): Pick<Readings, 'nodes' | 'silentRelays' | 'silentWorkers' | 'recentCalls'> {
    const now = this.#clock.monotonic();
    for (const [relay, { at }] of this.#relays) if (now - at > FORGOTTEN_MS) this.#relays.delete(relay);
    const oldestFirst = [...this.#relays.values()].sort((a, b) => a.at - b.at);
    const hosts = [...new Map(oldestFirst.map((node) => [node.host, node])).values()].sort((a, b) =>
      a.host.localeCompare(b.host),
    );
    const isSilent = ({ at }: LastReport): boolean => now - at > SILENT_MS + SILENT_MS_PER_RELAY * hosts.length;
    const first = Math.max(0, Math.floor(this.#elapsedMs() / MINUTE_MS) - RECENT_MINUTES);
    const recentCalls = { absorbed: 0, brokered: 0, direct: 0, ms: this.#elapsedMs() - first * MINUTE_MS };
    for (const [minute, counts] of this.#byMinute)
      if (minute >= first) for (const route of ROUTES) recentCalls[route] += counts[route];
    return {
      nodes: hosts
        .filter((node) => !isSilent(node))
        .map(({ calledAt: _, ...node }) => ({ ...node, at: this.#clock.now() - Math.round(now - node.at) })),
      silentRelays: hosts.filter(isSilent).map(({ host }) => host),
      silentWorkers: hosts
        .filter((node) => !isSilent(node) && node.at - node.calledAt > UNCALLED_MS)
        .map(({ host }) => host),
      recentCalls,
    };
  }

  #elapsedMs(): number {
    return this.#clock.monotonic() - this.#startedAt;
  }
}
