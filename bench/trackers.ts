import { setMaxListeners } from 'node:events';
import pino from 'pino';
import { parseAddress } from '../bridge/base/address.ts';
import { systemClock } from '../bridge/base/clock.ts';
import { pause } from '../bridge/base/waiting.ts';
import { say, table } from '../bridge/cli/output/terminal.ts';
import { currentUser } from '../bridge/config/connections.ts';
import { kafkaOptions } from '../bridge/config/kafka.ts';
import { encodeHeader } from '../bridge/hadoop/ipc/connection-header.ts';
import { ConnectionPool } from '../bridge/hadoop/ipc/connection-pool.ts';
import { decodeVersionReply, TRACKER_PROTOCOL, versionCall } from '../bridge/hadoop/ipc/tracker-protocol.ts';
import { connectTo } from '../bridge/kafka/client.ts';
import { BrokerRoute } from '../bridge/relay/broker-route.ts';
import { Relay } from '../bridge/relay/relay.ts';
import { type Driver, STOCK_STREAMING } from '../test/harness/driver.ts';
import { cpuDuring, percentile } from '../test/harness/meter.ts';
import { countMasterCalls } from './support/master-calls.ts';
import { SimulatedTracker } from './support/simulated-tracker.ts';

interface Period {
  seconds: number;
  calls: number;
  /** Calls that a relay had to make past Kafka. */
  fellBack: number;
  cpuSeconds: { jobTracker: number; kafka: number; daemon: number; trackers: number };
  /** Of the heartbeats that reached the JobTracker. */
  latencyMs: { median: number; p99: number };
}

type Side = Record<'idle' | 'job', Period>;
export type TrackersResult = Record<'direct' | 'relayed', Side>;

const TRACKERS = 1000;
/** Half as many again as there are slots, so that maps wait while others finish. */
const MAPS = 3000;
const JOIN_MS = 10_000;
const SETTLE_MS = 5000;
const IDLE_MS = 40_000;
const HEADER = encodeHeader(TRACKER_PROTOCOL, currentUser());
const LOG = pino({ enabled: false });

/** A thousand trackers in this process, each with its own connections and, if `relayed`, its own relay. */
class SimulatedTrackers {
  latencies: number[] = [];
  readonly relays: Relay[] = [];
  readonly #driver: Driver;
  readonly #stop = new AbortController();

  constructor(driver: Driver) {
    this.#driver = driver;
    setMaxListeners(0, this.#stop.signal);
  }

  /** Rejects if any tracker fails. */
  async run(relayed: boolean): Promise<void> {
    const { settings } = this.#driver;
    const parts = { connect: connectTo(kafkaOptions(settings)), clock: systemClock, log: LOG };
    const join = async (number: number): Promise<void> => {
      // Each wait would search the listeners of a shared signal.
      const own = new AbortController();
      this.#stop.signal.addEventListener('abort', () => own.abort());
      const { signal } = own;
      const direct = new ConnectionPool(parseAddress(settings.jobtracker));
      signal.addEventListener('abort', () => direct.close());
      await pause((number * JOIN_MS) / TRACKERS, signal);
      const tracker = new SimulatedTracker(number, decodeVersionReply(await direct.call(HEADER, versionCall())));
      if (!relayed) return tracker.run((call) => this.#timed(direct.call(HEADER, call)), signal);
      const route = new BrokerRoute({ ...parts, signal, clusterId: settings['cluster.id'] });
      route.listen();
      const untimed = route.call.bind(route);
      route.call = (header, call) => this.#timed(untimed(header, call));
      const relay = new Relay(route, direct, LOG);
      this.relays.push(relay);
      await Promise.all([relay.report(signal), tracker.run((call) => relay.handle(HEADER, call), signal)]);
    };
    await Promise.all(Array.from({ length: TRACKERS }, (_, number) => join(number)));
  }

  stop(): void {
    this.#stop.abort();
  }

  async #timed<T>(call: Promise<T>): Promise<T> {
    const started = performance.now();
    const reply = await call;
    this.latencies.push(performance.now() - started);
    return reply;
  }
}

async function observe(driver: Driver, trackers: SimulatedTrackers, work: () => Promise<unknown>): Promise<Period> {
  const names = ['jobtracker', 'kafka-1', ...(trackers.relays.length > 0 ? ['daemon'] : [])];
  const pids = [process.pid, ...names.map((name) => driver.service(name).pid)];
  const directCalls = (): number => trackers.relays.reduce((total, { calls }) => total + calls.direct, 0);
  let period: Omit<Period, 'calls'> | undefined;
  const { tracker } = await countMasterCalls(driver, async () => {
    const [started, directBefore] = [performance.now(), directCalls()];
    trackers.latencies = [];
    const [own, jobTracker, kafka, daemon = 0] = await cpuDuring(pids, work);
    period = {
      seconds: (performance.now() - started) / 1000,
      fellBack: directCalls() - directBefore,
      cpuSeconds: { jobTracker, kafka, daemon, trackers: own },
      latencyMs: { median: percentile(trackers.latencies, 0.5), p99: percentile(trackers.latencies, 0.99) },
    };
  });
  return { ...(period as Period), calls: tracker };
}

async function measureSide(driver: Driver, relayed: boolean): Promise<Side> {
  say(`${TRACKERS} simulated TaskTrackers, ${relayed ? 'through relays' : 'direct'}`);
  // The cluster's one real TaskTracker gets no maps. It does not start with no slots at all.
  const noMapSlots = ['--set', 'mapred.tasktracker.map.tasks.maximum=0'];
  await driver.down();
  await driver.up(...noMapSlots, ...(relayed ? [] : ['--stock']));
  await driver.hdfs.remove('/trackers');
  await driver.write('/trackers/in/lines', 'map\n'.repeat(MAPS));
  const job = [
    ...(relayed ? ['streaming'] : STOCK_STREAMING),
    ...['-D', 'mapred.map.tasks.speculative.execution=false', '-input', '/trackers/in', '-output', '/trackers/out'],
    ...['-inputformat', 'org.apache.hadoop.mapred.lib.NLineInputFormat', '-mapper', 'cat', '-reducer', 'NONE'],
  ];
  const trackers = new SimulatedTrackers(driver);
  const measure = async (): Promise<Side> => {
    await pause(JOIN_MS + SETTLE_MS);
    const idle = await observe(driver, trackers, () => pause(IDLE_MS));
    return { idle, job: await observe(driver, trackers, () => driver.must(job)) };
  };
  try {
    return await Promise.race([trackers.run(relayed) as Promise<never>, measure()]);
  } finally {
    trackers.stop();
  }
}

/** Drives the real JobTracker, daemon and Kafka with far more trackers than one machine could run. */
export async function benchTrackers(driver: Driver): Promise<TrackersResult> {
  return { direct: await measureSide(driver, false), relayed: await measureSide(driver, true) };
}

export function formatTrackers(result: TrackersResult): string {
  const rows = (['idle', 'job'] as const).flatMap((period) =>
    Object.entries(result).map(([way, side]) => {
      const { seconds, calls, fellBack, cpuSeconds, latencyMs } = side[period];
      const figures = [...Object.values(cpuSeconds), latencyMs.median, latencyMs.p99].map((n) => n.toFixed(1));
      return [`${period}, ${way}`, seconds.toFixed(0), calls, fellBack, ...figures];
    }),
  );
  return table([
    [
      `${TRACKERS} TRACKERS`,
      'S',
      'CALLS',
      'PAST KAFKA',
      'JOBTRACKER CPU S',
      'KAFKA',
      'DAEMON',
      'CROWD',
      'MEDIAN MS',
      '99% MS',
    ],
    ...rows,
  ]);
}
