import { SecretKey } from '../base/encryption.ts';
import { BridgeError } from '../base/errors.ts';
import type { MemoryLimits } from '../hadoop/family.ts';
import type { KafkaOptions } from '../kafka/connection.ts';
import type { TopicSpec } from '../kafka/log.ts';
import type { PasswordLogin } from '../kafka/login.ts';
import type { Reuse } from './lifetime/keeping.ts';
import type { Shuffle } from './messages.ts';

/** What the client tells every agent of a job. */
export interface AgentConfig {
  shuffle: Shuffle;
  /** How to make the shuffle's own topic again. */
  topicSpec?: TopicSpec;
  reuse?: Reuse;
  knowsNewNames: boolean;
  kafka: KafkaOptions<PasswordLogin>;
  /** In PEM: what the client trusts beyond its machine's own authorities. */
  authorities?: string;
  hdfsUrl: string;
  hdfsUri: string;
  /** As `Room` has them. */
  limits: Record<'map' | 'reduce', MemoryLimits>;
  retryTimeoutMs: number;
  /** The same for Kafka, which some jobs wait longer for. */
  kafkaTimeoutMs: number;
  compress: 'auto' | 'always' | 'never';
  mapBufferBytes: number;
  reduceBufferBytes: number;
  maxRecordBytes: number;
  maxPushedSegmentBytes: number;
  pushBudgetBytes: number;
  /** The most copies that HDFS makes of a pulled file. */
  pulledCopies: number;
}

/**
 * `open` travels in the job's configuration, in base64, since Hadoop would expand a `${name}` in plain JSON. `secrets`
 * travel in its credentials. The agent ships with the job, so versions agree.
 */
export function encodeAgentConfig(config: AgentConfig): { open: string; secrets: string | undefined } {
  const { sasl, tls } = config.kafka;
  const kafka = {
    ...config.kafka,
    sasl: sasl && { ...sasl, password: '' },
    tls: tls && { ...tls, key: undefined },
  };
  const secrets = {
    password: sasl?.password,
    key: tls?.key,
    shuffleKey: config.shuffle.key?.reveal(),
    earlierKey: config.reuse?.shuffle.key?.reveal(),
  };
  const hasSecrets = Object.values(secrets).some((secret) => secret !== undefined);
  return {
    open: Buffer.from(JSON.stringify({ ...config, kafka, hasSecrets })).toString('base64url'),
    secrets: hasSecrets ? JSON.stringify(secrets) : undefined,
  };
}

export function decodeAgentConfig(open: string, secrets: string | undefined): AgentConfig {
  const { hasSecrets, ...config }: AgentConfig & { hasSecrets: boolean } = JSON.parse(
    Buffer.from(open, 'base64url').toString(),
  );
  if (hasSecrets && secrets === undefined) {
    const next = 'Run the job with -D mrbridge.shuffle=stock.';
    throw new BridgeError('UNSUPPORTED', `The job's credentials have not reached this task. ${next}`);
  }
  const { password, key, shuffleKey, earlierKey } = JSON.parse(secrets ?? '{}');
  if (config.kafka.sasl) config.kafka.sasl.password = password;
  if (config.kafka.tls) config.kafka.tls.key = key;
  if (shuffleKey) config.shuffle.key = new SecretKey(shuffleKey);
  if (earlierKey && config.reuse) config.reuse.shuffle.key = new SecretKey(earlierKey);
  return config;
}
