import { once } from 'node:events';
import { parseAddress } from '../base/address.ts';
import { systemClock as clock } from '../base/clock.ts';
import { BridgeError, hasCode, messageOf } from '../base/errors.ts';
import type { Logger } from '../base/logger.ts';
import { sum } from '../base/units.ts';
import { backOff, pause, retry, until } from '../base/waiting.ts';
import { requiredToken } from '../config/daemon-token.ts';
import { connectMaster, hadoopUser, jobHelperOf, useDaemonKeytab } from '../config/hadoop.ts';
import { controlKafkaOptions } from '../config/kafka.ts';
import { daemonKey } from '../config/keys.ts';
import type { Settings } from '../config/schema.ts';
import { ControlTopics } from '../control/topics.ts';
import { type Inspector, inspectById } from '../diagnosis/inspector.ts';
import { familyOf } from '../hadoop/versions.ts';
import type { JobRecord } from '../history/job-record.ts';
import { Journal } from '../history/journal.ts';
import type { Health, Readings } from '../history/views.ts';
import { connectTo } from '../kafka/client.ts';
import { Cleaner } from '../shuffle/lifetime/cleaner.ts';
import { keepTokens } from '../shuffle/lifetime/job-token.ts';
import { ShuffleStorage } from '../shuffle/lifetime/storage.ts';
import { isProven } from '../shuffle/lifetime/user-proof.ts';
import { Admission } from './admission.ts';
import { serveApi } from './api.ts';
import { BeaconPublisher } from './beacon-publisher.ts';
import { CallForwarder } from './call-forwarder.ts';
import { HealthCheck, type StoppedServices } from './health.ts';
import { History } from './history.ts';
import { Metrics } from './metrics.ts';
import { PluginLink, type PluginListener } from './plugin-link.ts';
import { RelayRegistry } from './relay-registry.ts';
import { Sessions } from './sessions.ts';
import { Sweeper } from './sweep.ts';

const CHECK_MS = 2000;
const SWEEP_MS = 60_000;
/** A sweep that could not reach everything, as at the start of a cluster, is tried again sooner. */
const SWEEP_RETRY_MS = 5000;

function listening<T>(setting: string, bound: Promise<T>): Promise<T> {
  return bound.catch((error) => {
    const next = `If a daemon is already running, use that one; otherwise change mrbridge.${setting}.`;
    throw new BridgeError('REFUSED', `The daemon cannot listen: ${messageOf(error)}. ${next}`, { cause: error });
  });
}

/** The parts that speak to Kafka, Hadoop and the disk. None does anything until it is asked. */
function connectParts(home: string, settings: Settings, log: Logger) {
  const connect = connectTo(controlKafkaOptions(settings));
  const topics = new ControlTopics(settings['cluster.id'], settings['kafka.replicas']);
  const storage = new ShuffleStorage(settings, connect);
  const master = connectMaster(settings);
  const cleaner = new Cleaner(storage, master, clock);
  const key = daemonKey(home);
  const beacons = new BeaconPublisher(connect, topics, key.publicKey);
  const history = new History(home);
  const relays = new RelayRegistry(clock);
  return { settings, log, clock, connect, topics, storage, master, cleaner, key, beacons, history, relays };
}

/** Adds the parts that pass what they hear to each other. */
function assemble(home: string, settings: Settings, log: Logger, stopped: StoppedServices) {
  const parts = connectParts(home, settings, log);
  const { master, beacons } = parts;
  const readings = (): Readings => readingsOf(daemon);
  const ready = (): boolean => forwarder.listening && beacons.publishing;
  const metrics = new Metrics(readings, ready);
  const listener: PluginListener = {
    onNews: () => beacons.publishNow(),
    onConnect: () => {
      for (const session of sessions.all()) session.followLog();
    },
    onJob: (news) => sessions.onJobNews(news),
    onAcknowledged: ({ job, ...tag }) => sessions.get(job)?.note({ type: 'acknowledged', at: Date.now(), ...tag }),
  };
  const plugin = new PluginLink(listener, settings['cluster.id'], log);
  const inspectorFor = (record: JobRecord): Inspector => inspectById(record, settings, master);
  const endOf = (job: string): Promise<number | undefined> => master.endOf(job, jobHelperOf(settings));
  const sessions = new Sessions({ ...parts, plugin, metrics, inspectorFor, endOf, journal: new Journal(home) });
  const forwarder = new CallForwarder({ ...parts, daemonId: beacons.daemonId, sessions, metrics });
  const healthCheck = new HealthCheck(settings, master, stopped, clock);
  const health = (): Promise<Health> => healthCheck.check(plugin.news === undefined);
  const daemon = { ...parts, metrics, plugin, sessions, forwarder, healthCheck, health, readings, ready };
  return daemon;
}

type Daemon = ReturnType<typeof assemble>;

function readingsOf({ settings, sessions, plugin, forwarder, relays, healthCheck, cleaner }: Daemon): Readings {
  const open = sessions.all();
  const taskSessions = sum(open.map(({ tasks }) => tasks.size));
  const tags = sum(open.map(({ record }) => Object.keys(record.tags).length));
  return {
    jobSessions: open.length,
    taskSessions,
    tagsQueued: plugin.news ? sum(open.map((session) => session.tagsQueued)) : 0,
    pluginConnected: plugin.news !== undefined,
    held: { temporary: forwarder.inFlight, general: taskSessions + tags },
    ...relays.read(),
    hasControlPlane: familyOf(settings).hasControlPlane,
    workers: plugin.news?.trackers ?? healthCheck.workers.read(),
    heldBytes: {
      running: sum(open.filter(({ record }) => record.state === 'running').map(({ storedBytes }) => storedBytes)),
      kept: sum([...cleaner.kept.values()].map(({ bytes }) => bytes)),
    },
  };
}

async function keepSweeping(daemon: Daemon, signal: AbortSignal): Promise<void> {
  const { settings, sessions, history, log } = daemon;
  const sweeper = new Sweeper({
    ...daemon,
    isOwned: (id) => sessions.all().some(({ record }) => record.run?.id === id),
    // Whoever may write to Kafka can make up a shuffle that names another user's job.
    adopt: (facts, shuffle) => sessions.get(facts.job)?.record.owner ?? sessions.register(facts, shuffle),
  });
  const sweep = async (): Promise<void> => {
    const open = sessions.all().map(({ record }) => record.job);
    await history.call('expire', settings['journal.days'], open);
    const { removed, faults } = await sweeper.sweep();
    if (removed.length > 0) log.info({ shuffles: removed }, 'swept up after ended jobs');
    if (faults.length > 0) throw new Error([...new Set(faults)].slice(0, 5).join(' '));
  };
  for (let failingSince: number | undefined; !signal.aborted; ) {
    try {
      await sweep();
      failingSince = undefined;
      await pause(SWEEP_MS, signal);
    } catch (error) {
      log.warn({ reason: messageOf(error) }, 'could not sweep; will try again');
      failingSince ??= clock.monotonic();
      await pause(backOff(clock.monotonic() - failingSince, SWEEP_RETRY_MS, SWEEP_MS), signal);
    }
  }
}

/** For jobs whose clients have left or died. */
function keepJobTokens({ storage, sessions, log }: Daemon, signal: AbortSignal): Promise<void> {
  const needed = (): string[] =>
    sessions.all().flatMap(({ record }) => (record.state === 'running' && record.run?.token) || []);
  const onFault = (error: unknown): void => log.warn({ reason: messageOf(error) }, "could not renew a job's token");
  return keepTokens({ tokens: storage.kafka.tokens, needed, onFault }, signal);
}

/** Rejects if another daemon turns out to serve the cluster. */
async function work(daemon: Daemon, signal: AbortSignal): Promise<void> {
  const { settings, sessions, plugin, forwarder, beacons, log } = daemon;
  const keepChecking = async (): Promise<void> => {
    for (; !signal.aborted; await pause(CHECK_MS, signal)) await sessions.checkAll();
  };
  const announce = async (): Promise<void> => {
    await until(Number.POSITIVE_INFINITY, () => signal.aborted || daemon.ready());
    if (!signal.aborted) log.info({ dashboard: `http://${settings['daemon.address']}/` }, 'daemon is ready');
  };
  await Promise.all([
    forwarder.serve(signal, () => beacons.publishNow()),
    beacons.run(
      () => plugin.news,
      () => forwarder.listening,
      signal,
    ),
    keepChecking(),
    keepSweeping(daemon, signal),
    keepJobTokens(daemon, signal),
    announce(),
  ]);
}

/** Runs the daemon until `stop` aborts. Running jobs go on without it, and it picks them up when it is back. */
export async function runDaemon(
  home: string,
  settings: Settings,
  log: Logger,
  stop: AbortSignal,
  stopped: StoppedServices,
): Promise<void> {
  const ending = new AbortController();
  stop.addEventListener('abort', () => ending.abort());
  const { signal } = ending;
  useDaemonKeytab(settings);
  // A login that cannot work should stop the daemon now, not leave it unable to clean up.
  await hadoopUser(settings);
  const daemon = assemble(home, settings, log, stopped);
  const { sessions, history, plugin, beacons } = daemon;
  const admission = new Admission({
    master: daemon.master,
    isProven: (user, key) => isProven(settings, user, key),
    open: (job) => sessions.get(job)?.record,
    journalled: (job) => history.call('ownership', job),
  });
  let resumed = false;
  const token = requiredToken(home, settings);
  const api = await listening('daemon.address', serveApi({ ...daemon, token, admission, resumed: () => resumed }));
  try {
    const worthRetrying = (error: unknown): boolean => {
      if (hasCode(error, 'UNREACHABLE')) log.warn({ reason: messageOf(error) }, 'waiting for Kafka');
      return !hasCode(error, 'REFUSED', 'BAD_CONFIG');
    };
    await retry({ retryTimeoutMs: Number.POSITIVE_INFINITY, signal, worthRetrying }, () => beacons.claim());
    sessions.resume(await history.call('unsettled'));
    resumed = true;
    if (familyOf(settings).hasControlPlane)
      await listening('plugin.address', plugin.listen(parseAddress(settings['plugin.address'])));
    if (!signal.aborted) await Promise.race([work(daemon, signal), once(signal, 'abort')]);
  } catch (error) {
    if (!stop.aborted) throw error;
  } finally {
    ending.abort();
    for (const part of [api, plugin, daemon.forwarder, beacons, sessions, history, daemon.storage]) part.close();
  }
  log.info('daemon has stopped');
  // Whatever was under way now fails on its closed connection, which is no fault.
  log.level = 'silent';
}
