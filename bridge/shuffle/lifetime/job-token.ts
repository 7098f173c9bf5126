// The delegation token with which a job's tasks log in to a Kafka that wants Kerberos.

import { BridgeError, hasCode } from '../../base/errors.ts';
import { pause, retry } from '../../base/waiting.ts';
import { taskKafkaOptions, tokenHolders } from '../../config/kafka.ts';
import type { Settings } from '../../config/schema.ts';
import { KafkaClient } from '../../kafka/client.ts';
import { faultType } from '../../kafka/faults.ts';
import type { PasswordLogin } from '../../kafka/login.ts';
import type { DelegationToken, DelegationTokens } from '../../kafka/tokens.ts';

export interface JobToken extends Omit<DelegationToken, 'hmac'> {
  login: PasswordLogin;
}

const MECHANISMS = ['scram-sha-512', 'scram-sha-256'] as const;
/** A broker hears of a new token a moment after its controller. */
const KNOWN_WITHIN_MS = 10_000;
const CHECK_MS = 1000;
/** Most jobs have ended by then. */
const FIRST_RENEWAL_MS = 5000;
const AFTER_FAULT_MS = 30_000;
/** So that one renewal may fail, or come late. */
const RENEWALS_PER_LIFE = 3;

const isUnsupported = (error: unknown): boolean => faultType(error) === 'UNSUPPORTED_SASL_MECHANISM';

/** Logs in as a task would, so that no job starts with a token that its tasks cannot use. */
async function workingLogin(settings: Settings, user: string, { id, hmac }: DelegationToken): Promise<PasswordLogin> {
  const worthRetrying = (error: unknown): boolean => hasCode(error, 'REFUSED') && !isUnsupported(error);
  for (const mechanism of MECHANISMS) {
    const login = { mechanism, username: id, password: hmac.toString('base64'), isToken: true };
    const kafka = new KafkaClient(taskKafkaOptions(settings, user, login), KNOWN_WITHIN_MS);
    try {
      await retry({ retryTimeoutMs: KNOWN_WITHIN_MS, worthRetrying }, () => kafka.connect());
      return login;
    } catch (error) {
      if (!isUnsupported(error)) throw error;
    } finally {
      kafka.close();
    }
  }
  const what = `Kafka at ${settings['kafka.brokers'].join()} has no SCRAM, by which tasks log in with a delegation token.`;
  const next = "Add SCRAM-SHA-512 to the listener's sasl.enabled.mechanisms. It needs no users or passwords.";
  throw new BridgeError('REFUSED', `${what} ${next}`);
}

export async function issueToken(settings: Settings, tokens: DelegationTokens, user: string): Promise<JobToken> {
  const token = await tokens.create(await tokenHolders(settings, user));
  try {
    return { id: token.id, expiresAt: token.expiresAt, login: await workingLogin(settings, user, token) };
  } catch (error) {
    await tokens.cancel(token.id).catch(() => {});
    throw error;
  }
}

export interface TokenKeeping {
  tokens: DelegationTokens;
  /** The ids of the tokens whose jobs run. */
  needed(): string[];
  onFault(error: unknown): void;
}

/** Renews each token while it is needed, and then cancels it. Those that are needed when `signal` aborts stay. */
export async function keepTokens({ tokens, needed, onFault }: TokenKeeping, signal: AbortSignal): Promise<void> {
  const dueAt = new Map<string, number>();
  const renew = async (id: string): Promise<void> => {
    dueAt.set(id, Date.now() + AFTER_FAULT_MS);
    const expiresAt = await tokens.renew(id);
    const lifeMs = (expiresAt ?? Number.POSITIVE_INFINITY) - Date.now();
    dueAt.set(id, Date.now() + lifeMs / RENEWALS_PER_LIFE);
    if (expiresAt === undefined) {
      const next = "Give every client the daemon's mrbridge.daemon.principal.";
      throw new BridgeError('NOT_FOUND', `A job's Kafka token has gone, or is not this user's to renew. ${next}`);
    }
  };
  for (; !signal.aborted; await pause(CHECK_MS, signal)) {
    const ids = new Set(needed());
    for (const id of ids) if (!dueAt.has(id)) dueAt.set(id, Date.now() + FIRST_RENEWAL_MS);
    for (const [id, at] of dueAt) {
      if (!ids.has(id)) {
        dueAt.delete(id);
        // One that stays runs out by itself.
        await tokens.cancel(id).catch(() => {});
      } else if (Date.now() >= at) await renew(id).catch(onFault);
    }
  }
}
