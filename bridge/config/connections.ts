import { userInfo } from 'node:os';
import { BridgeError } from '../base/errors.ts';
import { readIfPresent } from '../base/files.ts';
import type { KafkaOptions } from '../kafka/connection.ts';
import type { Settings } from './schema.ts';

function readAuthorities(file: string): string | undefined {
  if (file === '') return undefined;
  const pem = readIfPresent(file);
  if (pem !== undefined) return pem;
  throw new BridgeError('BAD_CONFIG', `${file} does not exist. Point mrbridge.kafka.tls.ca at a PEM file.`);
}

export function kafkaOptions(settings: Settings): KafkaOptions {
  const mechanism = settings['kafka.sasl.mechanism'];
  const login = { username: settings['kafka.sasl.username'], password: settings['kafka.sasl.password'] };
  return {
    brokers: settings['kafka.brokers'],
    tls: settings['kafka.tls'] ? { ca: readAuthorities(settings['kafka.tls.ca']) } : undefined,
    sasl: mechanism === 'none' ? undefined : { mechanism, ...login },
  };
}

/** The directory in HDFS that holds one folder for each of this cluster's shuffles. */
export function shufflesDirectory(settings: Settings): string {
  return `${settings['hdfs.directory'].replace(/\/$/, '')}/${settings['cluster.id']}`;
}

/** Equal for two processes that would look for a shuffle in the same places. */
export function storagePlaces(settings: Settings): string {
  return [...settings['kafka.brokers'].toSorted(), shufflesDirectory(settings)].join();
}

export function currentUser(): string {
  return process.env.HADOOP_USER_NAME || userInfo().username;
}
