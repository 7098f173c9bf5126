import { SecretKey } from '../base/encryption.ts';
import { BridgeError } from '../base/errors.ts';
import type { MemoryLimits } from '../hadoop/family.ts';
import type { KafkaOptions } from '../kafka/connection.ts';
import type { TopicSpec } from '../kafka/log.ts';
import type { Reuse } from './lifetime/keeping.ts';
import type { Shuffle } from './messages.ts';

/** What the client tells every agent of a job. */
export interface Assignment {
  shuffle: Shuffle;
  /** How to make the shuffle's own topic again. */
  topicSpec?: TopicSpec;
  reuse?: Reuse;
  knowsNewNames: boolean;
  kafka: KafkaOptions;
  /** In PEM: what the client trusts beyond its machine's own authorities. */
  authorities?: string;
  hdfsUrl: string;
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
export function encodeAssignment(assignment: Assignment): { open: string; secrets: string | undefined } {
  const { sasl, tls } = assignment.kafka;
  const kafka = {
    ...assignment.kafka,
    sasl: sasl && { ...sasl, password: '' },
    tls: tls && { ...tls, key: undefined },
  };
  const secrets = {
    password: sasl?.password,
    key: tls?.key,
    shuffleKey: assignment.shuffle.key?.reveal(),
    earlierKey: assignment.reuse?.shuffle.key?.reveal(),
  };
  const hasSecrets = Object.values(secrets).some((secret) => secret !== undefined);
  return {
    open: Buffer.from(JSON.stringify({ ...assignment, kafka, hasSecrets })).toString('base64url'),
    secrets: hasSecrets ? JSON.stringify(secrets) : undefined,
  };
}

export function decodeAssignment(open: string, secrets: string | undefined): Assignment {
  const { hasSecrets, ...assignment }: Assignment & { hasSecrets: boolean } = JSON.parse(
    Buffer.from(open, 'base64url').toString(),
  );
  if (hasSecrets && secrets === undefined) {
    const next = 'Run the job with -D mrbridge.shuffle=stock.';
    throw new BridgeError('UNSUPPORTED', `The job's credentials have not reached this task. ${next}`);
  }
  const { password, key, shuffleKey, earlierKey } = JSON.parse(secrets ?? '{}');
  if (assignment.kafka.sasl) assignment.kafka.sasl.password = password;
  if (assignment.kafka.tls) assignment.kafka.tls.key = key;
  if (shuffleKey) assignment.shuffle.key = new SecretKey(shuffleKey);
  if (earlierKey && assignment.reuse) assignment.reuse.shuffle.key = new SecretKey(earlierKey);
  return assignment;
}
