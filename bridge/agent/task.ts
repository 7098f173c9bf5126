import { systemClock } from '../base/clock.ts';
import { alsoTrust } from '../base/trust.ts';
import { JobConf } from '../hadoop/conf/job-conf.ts';
import { ownClientAt } from '../hadoop/hdfs/own-client.ts';
import { WebHdfs } from '../hadoop/hdfs/webhdfs.ts';
import { parseAttempt } from '../hadoop/ids.ts';
import { KafkaClient } from '../kafka/client.ts';
import type { MessageLog, Partitions } from '../kafka/log.ts';
import { type Dialect, dialectOf } from '../records/dialect.ts';
import { type Layout, LineLayout, SegmentLayout } from '../records/format/layouts.ts';
import { type AgentConfig, decodeAgentConfig } from '../shuffle/agent-config.ts';
import { compactsSegments } from '../shuffle/commit/compactions.ts';
import { restoring } from '../shuffle/commit/restoring.ts';
import type { AttemptReport } from '../shuffle/messages.ts';
import { AutoTransport } from '../shuffle/transport/auto.ts';
import { PullTransport } from '../shuffle/transport/pull.ts';
import { PushTransport } from '../shuffle/transport/push.ts';
import type { Transport } from '../shuffle/transport/transport.ts';
import { type Buffers, fitBuffers, freeAddressSpace } from './memory.ts';
import type { AgentMessage } from './pipe/protocol.ts';

/** The process list goes on saying which attempt the agent serves. */
export function showAttempt(attempt: string): void {
  process.title = `node ${process.argv[1]} ${attempt}`;
}

/** One attempt, as the adapter's START message describes it. */
export class Task {
  readonly config: AgentConfig;
  readonly buffers: Buffers;
  readonly conf: JobConf;
  readonly dialect: Dialect;
  readonly start: AgentMessage<'start'>;
  readonly connection: MessageLog;
  readonly kafka: Partitions;

  /** `earlier` is an attempt of the same job, whose connection and memory this one takes over. */
  constructor(start: AgentMessage<'start'>, earlier?: Task) {
    this.start = start;
    this.config = decodeAgentConfig(start.agentConfig, start.secrets);
    const { shuffle, topicSpec, kafka, authorities, kafkaTimeoutMs } = this.config;
    const limits = this.config.limits[start.isMap ? 'map' : 'reduce'];
    this.buffers = earlier?.buffers ?? fitBuffers(this.config, limits, freeAddressSpace(limits));
    alsoTrust(authorities);
    this.conf = new JobConf(Object.entries(start.conf), this.config);
    // A job's own classes have done what Streaming's settings describe.
    this.dialect = dialectOf(start.keys ? new JobConf([], this.config) : this.conf, shuffle.buckets);
    this.connection = earlier?.connection ?? new KafkaClient(kafka, kafkaTimeoutMs);
    const job = { job: parseAttempt(start.attempt)?.job ?? '', name: this.conf.get('mapred.job.name') ?? '' };
    this.kafka = topicSpec
      ? restoring(this.connection, shuffle, topicSpec, { type: 'submitted', ...job, maps: start.maps })
      : this.connection;
  }

  /** Whether its keys can be shown to people. */
  get hasTextKeys(): boolean {
    return (this.start.keys ?? 'text') === 'text';
  }

  /** How this task's combiner or reducer wants its input. */
  feedLayout(): Layout {
    return this.start.feedsLines ? new LineLayout(this.dialect.reduceInputSeparator) : new SegmentLayout();
  }

  /** `budgetBytes` is what auto may push: by default, one map's share. */
  transport(shuffle = this.config.shuffle, budgetBytes?: number): Transport {
    const { hdfsUrl, retryTimeoutMs, maxPushedSegmentBytes, pushBudgetBytes, pulledCopies } = this.config;
    const { isMap, maps } = this.start;
    const least = this.conf.int('dfs.namenode.replication.min', this.conf.int('dfs.replication.min', 1));
    const replication = Math.max(least, Math.min(pulledCopies, this.conf.int('dfs.replication', pulledCopies)));
    const ownClient = this.start.fileServer ? ownClientAt(this.start.fileServer, this.config.hdfsUri) : undefined;
    const push = new PushTransport(this.kafka, shuffle, systemClock, isMap && compactsSegments(shuffle, maps));
    const pull = new PullTransport(
      new WebHdfs({ url: hdfsUrl, user: shuffle.user, ownClient }, retryTimeoutMs),
      shuffle,
      replication,
    );
    if (shuffle.mode !== 'auto') return shuffle.mode === 'push' ? push : pull;
    return new AutoTransport(push, pull, {
      maxPushedSegmentBytes,
      budgetBytes: budgetBytes ?? pushBudgetBytes / Math.max(1, maps),
      throttledMs: () => this.connection.throttledMs,
      onRefusal: (reason) => console.error(`mrbridge: this task's segments move to the other store. ${reason}`),
    });
  }

  report(): AttemptReport {
    const { attempt, host, startedAt } = this.start;
    return { attempt, host, startedAt, at: Date.now() };
  }
}
