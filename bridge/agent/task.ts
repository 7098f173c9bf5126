import { WebHdfs } from '../hadoop/hdfs/webhdfs.ts';
import { JobConf } from '../hadoop/job-conf.ts';
import { KafkaClient } from '../kafka/client.ts';
import { type Dialect, dialectOf } from '../records/dialect.ts';
import { type Layout, LineLayout, RecordLayout } from '../records/layouts.ts';
import { type Assignment, decodeAssignment } from '../shuffle/assignment.ts';
import type { AttemptReport } from '../shuffle/messages.ts';
import { AutoTransport } from '../shuffle/transport/auto.ts';
import { PullTransport } from '../shuffle/transport/pull.ts';
import { PushTransport } from '../shuffle/transport/push.ts';
import type { Transport } from '../shuffle/transport/transport.ts';

const CONF_PREFIX = 'conf:';
/** Two copies outlive one worker, which is all that a job's lifetime calls for. */
const MAX_REPLICATION = 2;

/** One attempt, as the adapter's START message describes it. */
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
    this.dialect = dialectOf(this.conf, this.assignment.shuffle.buckets);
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
    return new KafkaClient(this.assignment.kafka, this.assignment.retryTimeoutMs);
  }

  /** How this task's combiner or reducer wants its input. */
  feedLayout(): Layout {
    return this.flag('feedsLines') ? new LineLayout(this.dialect.reduceInputSeparator) : new RecordLayout();
  }

  transport(): Transport {
    const { shuffle, hdfsUrl, retryTimeoutMs, maxPushedSegmentBytes, pushBudgetBytes } = this.assignment;
    const replication = Math.min(MAX_REPLICATION, this.conf.int('dfs.replication', MAX_REPLICATION));
    const push = new PushTransport(this.kafka, shuffle);
    const pull = new PullTransport(
      new WebHdfs({ url: hdfsUrl, user: shuffle.user }, retryTimeoutMs),
      shuffle,
      replication,
    );
    if (shuffle.mode !== 'auto') return shuffle.mode === 'push' ? push : pull;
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
