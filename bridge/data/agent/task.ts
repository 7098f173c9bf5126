import { JobConf } from '../../clients/hadoop/job-conf.ts';
import { WebHdfs } from '../../clients/hdfs/webhdfs.ts';
import { KafkaClient } from '../../clients/kafka/client.ts';
import { type Assignment, decodeAssignment } from '../../messages/assignment.ts';
import type { AttemptReport } from '../../messages/run.ts';
import { type Dialect, dialectOf } from '../shuffle/dialect.ts';
import { type Layout, LineLayout, RecordLayout } from '../shuffle/layouts.ts';
import { AutoTransport } from '../transport/auto.ts';
import { PullTransport } from '../transport/pull.ts';
import { PushTransport } from '../transport/push.ts';
import type { Transport } from '../transport/transport.ts';

const CONF_PREFIX = 'conf:';
/** Two copies outlive one worker, which is all that a job's lifetime calls for. */
const MAX_REPLICATION = 2;

/** One attempt, as the adapter's START frame describes it. */
export class Task {
  readonly assignment: Assignment;
  readonly conf: JobConf;
  readonly dialect: Dialect;
  readonly attempt: string;
  /** The number of this map or reducer. */
  readonly number: number;
  readonly maps: number;
  readonly kafka: KafkaClient;
  readonly #fields: URLSearchParams;

  /** `kafka` is the client of an earlier attempt of the same job. */
  constructor(fields: URLSearchParams, kafka?: KafkaClient) {
    this.#fields = fields;
    this.assignment = decodeAssignment(this.text('assignment'), this.text('password'));
    const properties = [...fields].filter(([name]) => name.startsWith(CONF_PREFIX));
    this.conf = new JobConf(
      properties.map(([name, value]) => [name.slice(CONF_PREFIX.length), value]),
      this.assignment.family,
    );
    this.dialect = dialectOf(this.conf, this.assignment.run.buckets);
    this.attempt = this.text('attempt');
    this.number = Number(this.text('number'));
    this.maps = Number(this.text('maps'));
    this.kafka = kafka ?? this.newKafkaClient();
  }

  text(name: string): string {
    return this.#fields.get(name) ?? '';
  }

  flag(name: string): boolean {
    return this.text(name) === 'true';
  }

  newKafkaClient(): KafkaClient {
    return new KafkaClient(this.assignment.kafka, this.assignment.patienceMs);
  }

  /** How this task's combiner or reducer wants its input. */
  feedLayout(): Layout {
    return this.flag('feedsLines') ? new LineLayout(this.dialect.reduceInputSeparator) : new RecordLayout();
  }

  transport(): Transport {
    const { run, hdfsUrl, patienceMs, maxPushedSegmentBytes, pushBudgetBytes } = this.assignment;
    const replication = Math.min(MAX_REPLICATION, this.conf.int('dfs.replication', MAX_REPLICATION));
    const push = new PushTransport(this.kafka, run);
    const pull = new PullTransport(new WebHdfs({ url: hdfsUrl, user: run.user }, patienceMs), run, replication);
    if (run.mode !== 'auto') return run.mode === 'push' ? push : pull;
    return new AutoTransport(push, pull, {
      maxPushedSegmentBytes,
      budgetBytes: pushBudgetBytes / Math.max(1, this.maps),
      onRefusal: (reason) => console.error(`mrbridge: the rest of this map's output goes through HDFS. ${reason}`),
    });
  }

  report(): AttemptReport {
    return {
      attempt: this.attempt,
      host: this.text('host'),
      startedAt: Number(this.text('startedAt')),
      at: Date.now(),
    };
  }
}
