// The ways to the Kafka that the settings name.

import { createSecureContext } from 'node:tls';
import { BridgeError, messageOf } from '../base/errors.ts';
import { readIfPresent } from '../base/files.ts';
import type { KafkaOptions, TlsOptions } from '../kafka/connection.ts';
import type { KafkaLogin, PasswordLogin } from '../kafka/login.ts';
import type { TokenHolders } from '../kafka/tokens.ts';
import { helperOf, proxiedUser } from './hadoop.ts';
import type { Settings } from './schema.ts';

function tlsOptions(settings: Settings): TlsOptions {
  const [ca, cert, key] = (['kafka.tls.ca', 'kafka.tls.cert', 'kafka.tls.key'] as const).map((name) => {
    if (settings[name] === '') return undefined;
    const pem = readIfPresent(settings[name]);
    if (pem?.includes('-----BEGIN ')) return pem;
    const fault = pem === undefined ? 'does not exist' : 'is not in PEM form';
    throw new BridgeError('BAD_CONFIG', `${settings[name]} ${fault}. Point mrbridge.${name} at a PEM file.`);
  });
  try {
    if ((cert === undefined) !== (key === undefined)) throw new Error('only one of them is set');
    if (cert) createSecureContext({ cert, key });
  } catch (error) {
    const next = 'Name a certificate and its own key, not encrypted.';
    const what = `mrbridge.kafka.tls.cert and mrbridge.kafka.tls.key cannot be used: ${messageOf(error)}.`;
    throw new BridgeError('BAD_CONFIG', `${what} ${next}`);
  }
  return { ca, cert, key };
}

function passwordLogin(settings: Settings): PasswordLogin | undefined {
  const { 'kafka.sasl.mechanism': mechanism, 'kafka.sasl.username': username } = settings;
  if (mechanism === 'none' || mechanism === 'gssapi') return undefined;
  return { mechanism, username, password: settings['kafka.sasl.password'] };
}

/** Whether tasks, which have no ticket, need a delegation token. */
export function logsInByKerberos(settings: Settings): boolean {
  return settings['kafka.sasl.mechanism'] === 'gssapi';
}

function loginOf(settings: Settings): KafkaLogin | undefined {
  if (!logsInByKerberos(settings)) return passwordLogin(settings);
  return { mechanism: 'gssapi', begin: (host) => helperOf(settings).saslWith(settings['kafka.sasl.service'], host) };
}

export function kafkaOptions(settings: Settings): KafkaOptions {
  return {
    brokers: settings['kafka.brokers'],
    tls: settings['kafka.tls'] ? tlsOptions(settings) : undefined,
    sasl: loginOf(settings),
  };
}

/** Under a name of its own, so that a quota which a shuffle has used up does not hold back heartbeats. */
export function controlKafkaOptions(settings: Settings): KafkaOptions {
  return { ...kafkaOptions(settings), clientId: 'mrbridge-control' };
}

/** Under a name for each user, so that a broker's default quota applies to each of them apart. */
export function jobKafkaOptions(settings: Settings, user: string): KafkaOptions {
  return { ...kafkaOptions(settings), clientId: `mrbridge-user-${user}` };
}

export function taskKafkaOptions(settings: Settings, user: string, token?: PasswordLogin): KafkaOptions<PasswordLogin> {
  return { ...jobKafkaOptions(settings, user), sasl: token ?? passwordLogin(settings) };
}

/** A proxy user's own rights must not reach its users' tasks. Kafka knows a principal by its first part. */
export async function tokenHolders(settings: Settings, user: string): Promise<TokenHolders> {
  return { owner: await proxiedUser(settings, user), renewer: /^[^/@]+/.exec(settings['daemon.principal'])?.[0] };
}
