import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { MessageClass, Readings } from '../history/views.ts';

export class Metrics {
  readonly registry = new Registry();
  readonly handled: Record<MessageClass, number> = { temporary: 0, general: 0, persistent: 0 };
  readonly calls = this.#counter('calls_total', 'TaskTracker calls that came through Kafka', 'method');
  readonly actions = this.#counter('actions_total', "The JobTracker's actions that went back through Kafka", 'action');
  readonly jobs = this.#counter('jobs_total', 'Jobs that have ended', 'state');
  readonly callSeconds = new Histogram({
    name: 'mrbridge_call_seconds',
    help: 'How long the JobTracker takes to answer a call',
    buckets: [0.001, 0.005, 0.02, 0.1, 0.5, 2],
    registers: [this.registry],
  });
  readonly #messages = this.#counter('messages_total', 'Messages handled', 'class');

  constructor(read: () => Readings) {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 200 });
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
