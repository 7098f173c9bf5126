import { BridgeError, messageOf } from '../base/errors.ts';

/** A new topic is unknown to some brokers for a moment, and so is every topic to a broker that is starting. */
const UNKNOWN_TOPIC_GRACE_MS = 10_000;

const REFUSALS =
  /AUTHORIZATION_FAILED|TOO_LARGE|POLICY_VIOLATION|INVALID_(CONFIG|REPLICATION|TOPIC|RECORD)|SASL|DELETION_DIS|DELEGATION_TOKEN|UNSUPPORTED_VERSION/;
const UNKNOWN_TOPIC = /UNKNOWN_TOPIC_OR_PARTITION/;

const REMEDIES: Record<string, string> = {
  INVALID_RECORD: 'Give the topic cleanup.policy=delete, since a compacted one needs keys.',
  UNSUPPORTED_SASL_MECHANISM: "Add the one in mrbridge.kafka.sasl.mechanism to the listener's sasl.enabled.mechanisms.",
  ILLEGAL_SASL_STATE: 'That listener takes no login. Name one that does, or set mrbridge.kafka.sasl.mechanism to none.',
  DELEGATION_TOKEN_AUTH_DISABLED:
    'Give all brokers and controllers the same delegation.token.secret.key, before Kafka 2.8 delegation.token.master.key.',
  DELEGATION_TOKEN_AUTHORIZATION_FAILED: 'Allow the user who logs in CreateTokens on that user.',
  UNSUPPORTED_VERSION: 'Tokens need Kafka 2.0, those for another user 3.3, and under KRaft 3.6.',
};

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

/** What Kerberos has said, which names its own next step. */
function loginRefusal(error: unknown): BridgeError | undefined {
  const fault = innermost(error);
  return fault instanceof BridgeError && fault.code !== 'UNREACHABLE' ? fault : undefined;
}

/** kafkajs's own `retriable` flag is false for faults that pass, so it is not consulted. */
export function isTransient(error: unknown): boolean {
  const type = faultType(error);
  return !loginRefusal(error) && type !== 'OFFSET_OUT_OF_RANGE' && !REFUSALS.test(type);
}

/** Judges the faults of one request in turn. An unknown topic's grace starts with the first such answer. */
export function transientFaults(): (error: unknown, elapsedMs: number) => boolean {
  let unknownSince: number | undefined;
  return (error, elapsedMs) => {
    unknownSince = UNKNOWN_TOPIC.test(faultType(error)) ? (unknownSince ?? elapsedMs) : undefined;
    return unknownSince === undefined ? isTransient(error) : elapsedMs - unknownSince < UNKNOWN_TOPIC_GRACE_MS;
  };
}

function remedy(type: string, doing: string): string {
  if (REMEDIES[type]) return REMEDIES[type];
  if (doing.startsWith('create mrbridge-control')) return 'Have its administrator allow that, or make the topic.';
  if (!doing.startsWith('create')) return 'Check the mrbridge.kafka settings and the rights of their user.';
  return 'Have its administrator allow that, set mrbridge.kafka.replicas, or name an existing topic in mrbridge.kafka.topic.';
}

export function explain(error: unknown, doing: string, brokers: string[]): BridgeError {
  const type = faultType(error);
  const kafka = `Kafka at ${brokers.join(',')}`;
  const detail = (innermost(error).message ?? messageOf(error)).trim().replace(/\.$/, '');
  const cause = { cause: error };
  const refusal = loginRefusal(error);
  if (refusal) return new BridgeError(refusal.code, `${kafka} needs a login. ${refusal.message}`, cause);
  if (UNKNOWN_TOPIC.test(type)) {
    return new BridgeError('NOT_FOUND', `${kafka} could not ${doing}: the topic does not exist.`, cause);
  }
  if (type === 'OFFSET_OUT_OF_RANGE') {
    return new BridgeError('NOT_FOUND', `${kafka} could not ${doing}: the records have expired or are gone.`, cause);
  }
  if (type === 'TOPIC_DELETION_DISABLED') {
    return new BridgeError('UNSUPPORTED', `${kafka} cannot ${doing}: it has delete.topic.enable=false.`, cause);
  }
  if (REFUSALS.test(type)) {
    return new BridgeError('REFUSED', `${kafka} refused to ${doing}: ${detail}. ${remedy(type, doing)}`, cause);
  }
  const next = /certificate/i.test(detail)
    ? 'Check mrbridge.kafka.tls.ca, and mrbridge.kafka.tls.cert if the broker asks for one.'
    : 'Check that the broker is up and can be reached from this machine.';
  return new BridgeError('UNREACHABLE', `${kafka} could not be reached to ${doing}: ${detail}. ${next}`, cause);
}
