import { parseAddress } from '../base/address.ts';
import { BridgeError, hasCode, messageOf } from '../base/errors.ts';
import type { Logger } from '../base/logger.ts';
import { sum } from '../base/units.ts';
import { pause, retry, until } from '../base/waiting.ts';
import { kafkaOptions } from '../config/connections.ts';
import { connectMaster } from '../config/master.ts';
import type { Settings } from '../config/schema.ts';
import { ControlTopics } from '../control/topics.ts';
import { Journal } from '../history/journal.ts';
import { RunStorage } from '../shuffle/storage.ts';
import { serveApi } from './api.ts';
import { Lighthouse } from './lighthouse.ts';
import { Metrics, type Readings } from './metrics.ts';
import { PluginLink } from './plugin-link.ts';
import { Sessions } from './sessions.ts';
import { sweep } from './sweep.ts';
import { Switchboard } from './switchboard.ts';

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

  const kafka = kafkaOptions(settings);
  const topics = new ControlTopics(settings['cluster.id']);
  const storage = new RunStorage(settings);
  const master = connectMaster(settings);
  const journal = new Journal(home);
  const lighthouse = new Lighthouse(kafka, topics);
  const metrics = new Metrics(() => readings());
  const plugin = new PluginLink(
    {
      onNews: () => lighthouse.flash(),
      onConnect: () => {
        for (const session of sessions.all()) session.followLog();
      },
      onJob: (news) => sessions.hearNews(news),
      onAcknowledged: (job, map, attempt, sequence) =>
        sessions.get(job)?.note({ type: 'acknowledged', at: Date.now(), map, attempt, sequence }),
    },
    log,
  );
  const sessions: Sessions = new Sessions({ kafka, storage, plugin, metrics, log }, journal, master);
  const { epoch } = lighthouse;
  const switchboard = new Switchboard({
    kafka,
    topics,
    jobTracker: settings.jobtracker,
    epoch,
    sessions,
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
      held: { temporary: switchboard.inFlight, general: taskSessions + tags },
      nodes: switchboard.nodes(),
    };
  };
  const ready = (): boolean => switchboard.listening && lighthouse.shining;

  const tidy = async (): Promise<void> => {
    journal.expire(settings['journal.days'], (job) => sessions.get(job) !== undefined);
    const isOwned = (id: string): boolean => sessions.all().some(({ record }) => record.run?.id === id);
    const runs = await sweep({
      settings,
      storage,
      master,
      isOwned,
      adopt: (facts, run) => sessions.register(facts, run),
    });
    if (runs.length > 0) log.info({ runs }, 'swept up after ended jobs');
  };
  const keepTidy = async (): Promise<void> => {
    while (!signal.aborted) {
      const failed = await tidy().catch((error) => {
        log.warn({ reason: messageOf(error) }, 'could not sweep; will try again');
        return true;
      });
      await pause(failed ? SWEEP_RETRY_MS : SWEEP_MS, signal);
    }
  };
  const keepChecking = async (): Promise<void> => {
    for (; !signal.aborted; await pause(CHECK_MS, signal)) await sessions.checkAll();
  };
  const announce = async (): Promise<void> => {
    await until(Number.POSITIVE_INFINITY, () => signal.aborted || ready());
    if (!signal.aborted) log.info({ dashboard: `http://${settings['daemon.address']}/` }, 'daemon is ready');
  };

  const api = await bound('daemon.address', serveApi({ settings, sessions, journal, metrics, readings, ready }));
  try {
    const worthRetrying = (error: unknown): boolean => {
      if (hasCode(error, 'UNREACHABLE')) log.warn({ reason: messageOf(error) }, 'waiting for Kafka');
      return !hasCode(error, 'REFUSED');
    };
    await retry({ patienceMs: Number.POSITIVE_INFINITY, signal, worthRetrying }, () => lighthouse.claim());
    sessions.resume();
    if (settings.jobtracker) await bound('plugin.address', plugin.listen(parseAddress(settings['plugin.address'])));
    const stopped = new Promise((resolve) => signal.addEventListener('abort', resolve));
    const work = Promise.all([
      switchboard.serve(signal, () => lighthouse.flash()),
      lighthouse.shine(
        () => plugin.news,
        () => switchboard.listening,
        signal,
      ),
      keepChecking(),
      keepTidy(),
      announce(),
    ]);
    if (!signal.aborted) await Promise.race([work, stopped]);
  } catch (error) {
    if (!stop.aborted) throw error;
  } finally {
    ending.abort();
    for (const part of [api, plugin, switchboard, lighthouse, sessions, storage, master]) part.close();
  }
  log.info('daemon has stopped');
}
