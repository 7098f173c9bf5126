import { userInfo } from 'node:os';
import type { Settings } from './schema.ts';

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
