import { BridgeError, messageOf } from '../base/errors.ts';

/** A new topic is unknown to some brokers for a moment, and so is every topic to a broker that is starting. */
const UNKNOWN_TOPIC_GRACE_MS = 10_000;

const REFUSALS = /AUTHORIZATION_FAILED|TOO_LARGE|POLICY_VIOLATION|INVALID_(CONFIG|REPLICATION|TOPIC)|SASL|DELETION_DIS/;
const UNKNOWN_TOPIC = /UNKNOWN_TOPIC_OR_PARTITION/;

interface KafkaFault {
  name?: string;
  type?: string;
  message?: string;
  cause?: unknown;
  errors?: unknown[];
}

/** kafkajs wraps the broker's answer in retry and aggregate errors. */
function innermost(error: unknown): KafkaFault {
  const fault = (error ?? {}) as KafkaFault;
  const inner = fault.errors?.[0] ?? fault.cause;
  return inner === undefined ? fault : innermost(inner);
}

export function faultType(error: unknown): string {
  const fault = innermost(error);
  return fault.type ?? fault.name ?? '';
}

/** kafkajs's own `retriable` flag is false for faults that pass, so it is not consulted. */
export function mayPass(error: unknown, elapsedMs: number): boolean {
  const type = faultType(error);
  if (UNKNOWN_TOPIC.test(type)) return elapsedMs < UNKNOWN_TOPIC_GRACE_MS;
  return type !== 'OFFSET_OUT_OF_RANGE' && !REFUSALS.test(type);
}

export function explain(error: unknown, doing: string, brokers: string[]): BridgeError {
  const type = faultType(error);
  const kafka = `Kafka at ${brokers.join(',')}`;
  const detail = innermost(error).message ?? messageOf(error);
  const cause = { cause: error };
  if (UNKNOWN_TOPIC.test(type)) {
    return new BridgeError('NOT_FOUND', `${kafka} could not ${doing}: the topic does not exist.`, cause);
  }
  if (type === 'OFFSET_OUT_OF_RANGE') {
    return new BridgeError('NOT_FOUND', `${kafka} could not ${doing}: the records have expired or are gone.`, cause);
  }
  if (REFUSALS.test(type)) {
    const next = doing.startsWith('create')
      ? 'Have its administrator allow that, or name an existing topic in mrbridge.kafka.topic.'
      : 'Check the mrbridge.kafka settings and the rights of their user.';
    return new BridgeError('REFUSED', `${kafka} refused to ${doing}: ${detail}. ${next}`, cause);
  }
  const next = 'Check that the broker is up and can be reached from this machine.';
  return new BridgeError('UNREACHABLE', `${kafka} could not be reached to ${doing}: ${detail}. ${next}`, cause);
}
