import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import { parseAttempt } from '../hadoop/ids.ts';
import type { JobRecord, JournalEntry } from '../history/job-record.ts';
import { type MessageClass, missingRelays, type Readings } from '../history/views.ts';
import type { Obstacle } from '../job/obstacle.ts';

/** Obstacles, as a few labels. */
const FALLBACKS: Record<string, Obstacle['code'][]> = {
  java_class: ['OWN_SHUFFLE', 'SKIPPING'],
  site_setting: ['OVERRIDDEN'],
  hadoop_version: ['MISSING_API', 'UNLINKED'],
  lost_output: ['OUTPUT_LOST', 'UNACCOUNTED'],
  memory: ['NO_ROOM', 'OVER_MEMORY'],
  hdfs: ['NO_HDFS'],
  kafka: ['NO_KAFKA', 'KAFKA_AWAY'],
  agent: ['AGENT_FAILED'],
  small_splits: ['SMALL_SPLITS'],
  other: [],
};

export class Metrics {
  readonly registry = new Registry();
  readonly handled: Record<MessageClass, number> = { temporary: 0, general: 0, persistent: 0 };
  readonly calls = this.#counter('calls_total', 'TaskTracker calls that came through Kafka', 'method');
  readonly actions = this.#counter('actions_total', "The JobTracker's actions that went back through Kafka", 'action');
  readonly callSeconds = new Histogram({
    name: 'mrbridge_call_seconds',
    help: 'How long the JobTracker takes to answer a call',
    buckets: [0.001, 0.005, 0.02, 0.1, 0.5, 2],
    registers: [this.registry],
  });
  readonly #jobs = this.#counter('jobs_total', 'Jobs that have ended', 'state');
  readonly #shuffled = this.#counter('shuffle_bytes_total', 'Map output that was pushed or pulled, as stored', 'route');
  readonly #fallbacks = this.#counter(
    'fallbacks_total',
    "Jobs that took Hadoop's shuffle instead of the bridge's",
    'reason',
  );
  readonly #failedAttempts = this.#counter(
    'failed_attempts_total',
    'Attempts that failed; killed ones do not count',
    'task',
  );
  readonly #jobSeconds = new Histogram({
    name: 'mrbridge_job_seconds',
    help: 'How long jobs took',
    labelNames: ['state'],
    buckets: [5, 15, 60, 300, 900, 3600, 14_400, 86_400],
    registers: [this.registry],
  });
  readonly #messages = this.#counter('messages_total', 'Messages handled', 'class');

  constructor(read: () => Readings, isReady: () => boolean) {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 200 });
    // A series that starts above zero hides its first step from rate().
    for (const state of ['succeeded', 'failed', 'killed']) {
      this.#jobs.inc({ state }, 0);
      this.#jobSeconds.zero({ state });
    }
    for (const route of ['push', 'pull']) this.#shuffled.inc({ route }, 0);
    for (const task of ['map', 'reduce']) this.#failedAttempts.inc({ task }, 0);
    for (const reason of Object.keys(FALLBACKS)) this.#fallbacks.inc({ reason }, 0);
    this.#gauge('held_bytes', 'Map output in Kafka and HDFS, of running jobs and kept for reruns', ['state'], () =>
      Object.entries(read().heldBytes).map(([state, bytes]) => [{ state }, bytes]),
    );
    this.#gauge('kafka_connected', '1 while the daemon can use Kafka', [], () => [[{}, Number(isReady())]]);
    this.#gauge('relays_missing', 'Workers with no relay that reports', [], () => [[{}, missingRelays(read())]]);
    this.#gauge('job_sessions', 'Open job sessions', [], () => [[{}, read().jobSessions]]);
    this.#gauge('task_sessions', 'Open task sessions', [], () => [[{}, read().taskSessions]]);
    this.#gauge('tags_queued', 'Tags that the JobTracker has not yet handed back', [], () => [[{}, read().tagsQueued]]);
    this.#gauge('plugin_connected', '1 while the scheduler plugin reports', [], () => [
      [{}, Number(read().pluginConnected)],
    ]);
    this.#gauge('messages_held', 'Messages in memory', ['class'], () =>
      Object.entries(read().held).map(([kind, count]) => [{ class: kind }, count]),
    );
    this.#gauge('relay_calls', "A relay's calls since it started", ['host', 'route'], () =>
      read().nodes.flatMap(({ host, calls }) =>
        Object.entries(calls).map(([route, n]): Sample => [{ host, route }, n]),
      ),
    );
    this.#gauge('node_load1', "A worker's one-minute load average", ['host'], () =>
      read().nodes.map(({ host, load }) => [{ host }, load[0]]),
    );
  }

  count(kind: MessageClass): void {
    this.handled[kind]++;
    this.#messages.inc({ class: kind });
  }

  /** Counts an entry that is about to be applied to this record. */
  observe(entry: JournalEntry, record: JobRecord): void {
    this.count('persistent');
    if (entry.type === 'ended') {
      this.#jobs.inc({ state: entry.state });
      this.#jobSeconds.observe({ state: entry.state }, Math.max(0, entry.at - record.startedAt) / 1000);
    } else if (entry.type === 'tag' && record.tags[entry.map]?.attempt !== entry.attempt) {
      this.#shuffled.inc({ route: 'push' }, entry.pushedBytes);
      this.#shuffled.inc({ route: 'pull' }, entry.pulledBytes);
    } else if (
      entry.type === 'attempt' &&
      entry.state === 'failed' &&
      record.attempts[entry.attempt]?.state !== 'failed'
    ) {
      this.#failedAttempts.inc({ task: parseAttempt(entry.attempt)?.isMap ? 'map' : 'reduce' });
    } else if (entry.type === 'description' && entry.description.fallback) {
      const code = entry.description.obstacle as Obstacle['code'];
      this.#fallbacks.inc({
        reason: Object.keys(FALLBACKS).find((label) => FALLBACKS[label].includes(code)) ?? 'other',
      });
    }
  }

  #counter(name: string, help: string, label: string): Counter {
    return new Counter({ name: `mrbridge_${name}`, help, labelNames: [label], registers: [this.registry] });
  }

  #gauge(name: string, help: string, labelNames: string[], samples: () => Sample[]): void {
    const gauge: Gauge = new Gauge({
      name: `mrbridge_${name}`,
      help,
      labelNames,
      registers: [this.registry],
      collect: () => {
        gauge.reset();
        for (const [labels, value] of samples()) gauge.set(labels, value);
      },
    });
  }
}

type Sample = [labels: Record<string, string>, value: number];
