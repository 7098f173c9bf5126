import type { KafkaOptions } from '../kafka/connection.ts';
import type { Shuffle } from './messages.ts';

/** What the client tells every agent of a job. It travels in the job's configuration, so it holds no secret. */
export interface Assignment {
  shuffle: Shuffle;
  knowsNewNames: boolean;
  kafka: KafkaOptions;
  hdfsUrl: string;
  retryTimeoutMs: number;
  compress: 'auto' | 'always' | 'never';
  mapBufferBytes: number;
  reduceBufferBytes: number;
  maxRecordBytes: number;
  maxPushedSegmentBytes: number;
  pushBudgetBytes: number;
}

/** In base64, since Hadoop would expand a `${name}` in plain JSON. The agent ships with the job, so versions agree. */
export function encodeAssignment(assignment: Assignment): string {
  const { sasl } = assignment.kafka;
  const kafka = { ...assignment.kafka, sasl: sasl && { ...sasl, password: '' } };
  return Buffer.from(JSON.stringify({ ...assignment, kafka })).toString('base64url');
}

export function decodeAssignment(text: string, password: string): Assignment {
  const assignment: Assignment = JSON.parse(Buffer.from(text, 'base64url').toString());
  if (assignment.kafka.sasl) assignment.kafka.sasl.password = password;
  return assignment;
}
