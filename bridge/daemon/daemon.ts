import { parseAddress } from '../base/address.ts';
import { systemClock as clock } from '../base/clock.ts';
import { BridgeError, hasCode, messageOf } from '../base/errors.ts';
import type { Logger } from '../base/logger.ts';
import { sum } from '../base/units.ts';
import { backOff, pause, retry, until } from '../base/waiting.ts';
import { controlKafkaOptions } from '../config/connections.ts';
import { requiredToken } from '../config/daemon-token.ts';
import { connectMaster, hadoopUser, useDaemonKeytab } from '../config/hadoop.ts';
import { daemonKey } from '../config/keys.ts';
import type { Settings } from '../config/schema.ts';
import { CallEncryption } from '../control/call-encryption.ts';
import { ControlTopics } from '../control/topics.ts';
import { type Inspector, inspectById } from '../diagnosis/inspector.ts';
import { familyOf } from '../hadoop/versions.ts';
import type { JobRecord } from '../history/job-record.ts';
import { Journal } from '../history/journal.ts';
import type { Readings } from '../history/views.ts';
import { connectTo } from '../kafka/client.ts';
import { Cleaner } from '../shuffle/lifetime/cleaner.ts';
import { ShuffleStorage } from '../shuffle/lifetime/storage.ts';
import { isProven } from '../shuffle/lifetime/user-proof.ts';
import { Admission } from './admission.ts';
import { serveApi } from './api.ts';
import { BeaconPublisher } from './beacon-publisher.ts';
import { CallForwarder } from './call-forwarder.ts';
import { History } from './history.ts';
import { Metrics } from './metrics.ts';
import { PluginLink } from './plugin-link.ts';
import { RelayRoll } from './relay-roll.ts';
import { Sessions } from './sessions.ts';
import { Sweeper } from './sweep.ts';
import { WorkerCount } from './worker-count.ts';

const CHECK_MS = 2000;
const SWEEP_MS = 60_000;
/** A sweep that could not reach everything, as at the start of a cluster, is tried again sooner. */
const SWEEP_RETRY_MS = 5000;

async function bound<T>(setting: string, listening: Promise<T>): Promise<T> {
  try {
    return await listening;
  } catch (error) {
    const next = `If a daemon is already running, use that one; otherwise change mrbridge.${setting}.`;
    throw new BridgeError('REFUSED', `The daemon cannot listen: ${messageOf(error)}. ${next}`, { cause: error });
  }
}

/** Runs the daemon until `stop` aborts. Running jobs go on without it, and it picks them up when it is back. */
export async function runDaemon(home: string, settings: Settings, log: Logger, stop: AbortSignal): Promise<void> {
  const ending = new AbortController();
  stop.addEventListener('abort', () => ending.abort());
  const { signal } = ending;

  useDaemonKeytab(settings);
  // A login that cannot work should stop the daemon now, not leave it unable to clean up.
  await hadoopUser(settings);
  const connect = connectTo(controlKafkaOptions(settings));
  const topics = new ControlTopics(settings['cluster.id'], settings['kafka.replicas']);
  const storage = new ShuffleStorage(settings, connect);
  const master = connectMaster(settings);
  const cleaner = new Cleaner(storage, master, clock);
  const journal = new Journal(home);
  const key = daemonKey(home);
  const beacons = new BeaconPublisher(connect, topics, key.publicKey);
  const metrics = new Metrics(
    () => readings(),
    () => ready(),
  );
  const history = new History(home);
  const relays = new RelayRoll(clock);
  const workers = new WorkerCount(master, clock);
  const family = familyOf(settings);
  const inspectorFor = (record: JobRecord): Inspector => inspectById(record, settings, master);
  const plugin = new PluginLink(
    {
      onNews: () => beacons.publishNow(),
      onConnect: () => {
        for (const session of sessions.all()) session.followLog();
      },
      onJob: (news) => sessions.onJobNews(news),
      onAcknowledged: ({ job, ...tag }) => sessions.get(job)?.note({ type: 'acknowledged', at: Date.now(), ...tag }),
    },
    settings['cluster.id'],
    log,
  );
  const sessions: Sessions = new Sessions(
    { connect, clock, storage, cleaner, plugin, metrics, log, inspectorFor },
    journal,
    master,
  );
  const { daemonId } = beacons;
  const forwarder = new CallForwarder({
    connect,
    topics,
    jobTracker: settings.jobtracker,
    daemonId,
    encryption: new CallEncryption(key),
    sessions,
    relays,
    metrics,
    log,
  });

  const readings = (): Readings => {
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
      hasControlPlane: family.hasControlPlane,
      workers: plugin.news?.trackers ?? workers.read(),
      heldBytes: {
        running: sum(open.filter(({ record }) => record.state === 'running').map(({ storedBytes }) => storedBytes)),
        kept: sum([...cleaner.kept.values()].map(({ bytes }) => bytes)),
      },
    };
  };
  const ready = (): boolean => forwarder.listening && beacons.publishing;

  const sweeper = new Sweeper({
    storage,
    cleaner,
    clock,
    isOwned: (id) => sessions.all().some(({ record }) => record.run?.id === id),
    // Whoever may write to Kafka can make up a shuffle that names another user's job.
    adopt: (facts, shuffle) => sessions.get(facts.job)?.record.owner ?? sessions.register(facts, shuffle),
  });
  const cleanUp = async (): Promise<void> => {
    await history.call(
      'expire',
      settings['journal.days'],
      sessions.all().map(({ record }) => record.job),
    );
    const { removed, faults } = await sweeper.sweep();
    if (removed.length > 0) log.info({ shuffles: removed }, 'swept up after ended jobs');
    if (faults.length > 0) throw new Error([...new Set(faults)].slice(0, 5).join(' '));
  };
  const keepSweeping = async (): Promise<void> => {
    for (let failingSince: number | undefined; !signal.aborted; ) {
      const failed = await cleanUp().catch((error) => {
        log.warn({ reason: messageOf(error) }, 'could not sweep; will try again');
        return true;
      });
      failingSince = failed ? (failingSince ?? clock.monotonic()) : undefined;
      await pause(
        failingSince ? backOff(clock.monotonic() - failingSince, SWEEP_RETRY_MS, SWEEP_MS) : SWEEP_MS,
        signal,
      );
    }
  };
  const keepChecking = async (): Promise<void> => {
    for (; !signal.aborted; await pause(CHECK_MS, signal)) await sessions.checkAll();
  };
  const announce = async (): Promise<void> => {
    await until(Number.POSITIVE_INFINITY, () => signal.aborted || ready());
    if (!signal.aborted) log.info({ dashboard: `http://${settings['daemon.address']}/` }, 'daemon is ready');
  };

  const admission = new Admission({
    master,
    isProven: (user, key) => isProven(settings, user, key),
    open: (job) => sessions.get(job)?.record,
    journalled: (job) => history.call('ownership', job),
  });
  let resumed = false;
  const api = await bound(
    'daemon.address',
    serveApi({
      settings,
      token: requiredToken(home, settings),
      key,
      admission,
      sessions,
      history,
      metrics,
      readings,
      ready,
      resumed: () => resumed,
    }),
  );
  try {
    const worthRetrying = (error: unknown): boolean => {
      if (hasCode(error, 'UNREACHABLE')) log.warn({ reason: messageOf(error) }, 'waiting for Kafka');
      return !hasCode(error, 'REFUSED', 'BAD_CONFIG');
    };
    await retry({ retryTimeoutMs: Number.POSITIVE_INFINITY, signal, worthRetrying }, () => beacons.claim());
    sessions.resume(await history.call('unsettled'));
    resumed = true;
    if (family.hasControlPlane) await bound('plugin.address', plugin.listen(parseAddress(settings['plugin.address'])));
    const stopped = new Promise((resolve) => signal.addEventListener('abort', resolve));
    const work = Promise.all([
      forwarder.serve(signal, () => beacons.publishNow()),
      beacons.run(
        () => plugin.news,
        () => forwarder.listening,
        signal,
      ),
      keepChecking(),
      keepSweeping(),
      announce(),
    ]);
    if (!signal.aborted) await Promise.race([work, stopped]);
  } catch (error) {
    if (!stop.aborted) throw error;
  } finally {
    ending.abort();
    for (const part of [api, plugin, forwarder, beacons, sessions, history, storage]) part.close();
  }
  log.info('daemon has stopped');
}
