import { userInfo } from 'node:os';
import { createSecureContext } from 'node:tls';
import { BridgeError, messageOf } from '../base/errors.ts';
import { readIfPresent } from '../base/files.ts';
import type { KafkaOptions, TlsOptions } from '../kafka/connection.ts';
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

export function kafkaOptions(settings: Settings): KafkaOptions {
  const mechanism = settings['kafka.sasl.mechanism'];
  const login = { username: settings['kafka.sasl.username'], password: settings['kafka.sasl.password'] };
  return {
    brokers: settings['kafka.brokers'],
    tls: settings['kafka.tls'] ? tlsOptions(settings) : undefined,
    sasl: mechanism === 'none' ? undefined : { mechanism, ...login },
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

/** Stands for each user's name in `hdfs.directory`. */
export const ANY_USER = '{user}';

/** The directory in HDFS that holds one folder for each of this cluster's shuffles, or for each of one user's. */
export function shufflesDirectory(settings: Settings, user = ANY_USER): string {
  // A name that came through Kafka must not lead out of the directory.
  const directory = settings['hdfs.directory'].replaceAll(ANY_USER, () => user.replace(/\/|^\.*$/g, '_'));
  return `${directory.replace(/\/$/, '')}/${settings['cluster.id']}`;
}

/** Equal for two processes that would look for a shuffle in the same places. */
export function storagePlaces(settings: Settings): string {
  return [...settings['kafka.brokers'].toSorted(), shufflesDirectory(settings)].join();
}

export function currentUser(): string {
  return process.env.HADOOP_USER_NAME || userInfo().username;
}
