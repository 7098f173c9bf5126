import { BridgeError } from '../../base/errors.ts';
import { ANY_USER, shufflesDirectory } from '../../config/connections.ts';
import { connectHdfs, hadoopUser } from '../../config/hadoop.ts';
import { kafkaOptions } from '../../config/kafka.ts';
import type { Settings } from '../../config/schema.ts';
import { ensureSharedDirectory, listDirectory } from '../../hadoop/hdfs/directories.ts';
import type { WebHdfs } from '../../hadoop/hdfs/webhdfs.ts';
import { familyOf } from '../../hadoop/versions.ts';
import { connectTo } from '../../kafka/client.ts';
import type { MessageLog, TopicSpec } from '../../kafka/log.ts';
import { CommitLog, type LogPlace } from '../commit/commit-log.ts';
import type { CommitState } from '../commit/commit-state.ts';
import { lanesFor, MAX_LANES } from '../commit/compactions.ts';
import { SHUFFLE_ID, type Shuffle, topicPrefix } from '../messages.ts';

const RETRY_TIMEOUT_MS = 10_000;

/** Makes the directory that all users share, unless each has their own. */
export async function prepareDirectory(settings: Settings, hdfs: WebHdfs): Promise<void> {
  const directory = shufflesDirectory(settings);
  if (!directory.includes(ANY_USER))
    await ensureSharedDirectory(hdfs, directory, familyOf(settings).sharedDirectoryMode);
}

export interface Folder {
  id: string;
  owner: string;
  modified: number;
}

/** Where a cluster's shuffles keep things in Kafka and HDFS, and how one is opened. Only a Cleaner removes one. */
export class ShuffleStorage {
  readonly kafka: MessageLog;
  readonly #settings: Settings;

  constructor(settings: Settings, connect = connectTo(kafkaOptions(settings))) {
    this.#settings = settings;
    this.kafka = connect(RETRY_TIMEOUT_MS);
  }

  /** Where a shuffle of this cluster keeps its own things. Clean-up goes by this, never by what a message claims. */
  placesOf(id: string, user?: string): Pick<Shuffle, 'topic' | 'directory'> {
    return {
      topic: topicPrefix(this.#settings['cluster.id']) + id,
      directory: `${shufflesDirectory(this.#settings, user)}/${id}`,
    };
  }

  hdfs(user: string): WebHdfs {
    return connectHdfs(this.#settings, user, RETRY_TIMEOUT_MS);
  }

  /** Those who may have a directory of their own. There are none where all users share one. */
  async users(): Promise<string[]> {
    const [parent, rest] = shufflesDirectory(this.#settings).split(ANY_USER);
    if (rest === undefined) return [];
    return (await listDirectory(this.hdfs(await hadoopUser(this.#settings)), parent)).map(({ name }) => name);
  }

  /** The shuffles' folders in the directory of this user, by default the process's own. */
  async folders(user?: string): Promise<Folder[]> {
    const own = await hadoopUser(this.#settings);
    const shared = shufflesDirectory(this.#settings).includes(ANY_USER) ? undefined : own;
    const whose = shared ?? user ?? own;
    const entries = await listDirectory(this.hdfs(whose), shufflesDirectory(this.#settings, whose));
    return entries.map(({ name: id, owner, modified }) => ({ id, owner: shared ? owner : whose, modified }));
  }

  /** The ids of this cluster's shuffles that have a topic. */
  async idsInKafka(): Promise<string[]> {
    const prefix = topicPrefix(this.#settings['cluster.id']);
    const topics = (await this.kafka.listTopics()).filter((topic) => topic.startsWith(prefix));
    return topics.map((topic) => topic.slice(prefix.length)).filter((id) => SHUFFLE_ID.test(id));
  }

  /** What the top of a shuffle's commit log says: read until it names the job, if it does. */
  async logHeader(
    id: string,
    { topic, logStart }: Omit<LogPlace, 'id'> = { ...this.placesOf(id), logStart: 0 },
  ): Promise<CommitState> {
    const log = new CommitLog(this.kafka, { id, topic, logStart });
    for await (const _ of log.backlog()) if (log.state.submitted) break;
    return log.state;
  }

  /** Works out a shuffle's places, and creates nothing yet. */
  async describe(
    shuffle: Pick<Shuffle, 'id' | 'user' | 'mode' | 'reducers' | 'buckets' | 'key' | 'keep'>,
  ): Promise<Shuffle> {
    const lanes = lanesFor(shuffle);
    const own = {
      ...shuffle,
      ...this.placesOf(shuffle.id, shuffle.user),
      openedAt: Date.now(),
      ownsTopic: true,
      logStart: 0,
      lanes,
    };
    const topic =
      this.#settings['kafka.topic'] || (await this.kafka.listTopics()).find((name) => name === this.sharedTopic);
    if (!topic) return own;
    const partitions = await this.kafka.partitionCount(topic);
    if (partitions < 2) {
      throw new BridgeError(
        'BAD_CONFIG',
        `The topic ${topic} has one partition. Give it at least two: one is for tags alone.`,
      );
    }
    const logStart = await this.kafka.endOffset({ topic, partition: 0 });
    return { ...own, topic, ownsTopic: false, logStart, lanes: Math.min(lanes, partitions - 1) };
  }

  /** While a topic of this name exists, jobs share it instead of each making its own. */
  get sharedTopic(): string {
    return `${topicPrefix(this.#settings['cluster.id'])}shared`;
  }

  topicSpec({ topic, lanes = MAX_LANES }: { topic: string; lanes?: number }): TopicSpec {
    return {
      topic,
      partitions: 1 + lanes,
      replicas: this.#settings['kafka.replicas'],
      // Stated in full, so that a broker's own defaults cannot expire or recompress a running job's data.
      config: {
        'cleanup.policy': 'delete',
        'retention.ms': this.#settings['kafka.retention.hours'] * 3_600_000,
        'retention.bytes': -1,
        'compression.type': 'producer',
        'max.message.bytes': 1_048_588,
        'unclean.leader.election.enable': 'false',
      },
    };
  }

  async openLog(shuffle: Shuffle): Promise<void> {
    if (shuffle.ownsTopic) await this.kafka.createTopic(this.topicSpec(shuffle));
    await new CommitLog(this.kafka, shuffle).publish({ type: 'opened', shuffle });
  }

  async openDirectory(shuffle: Shuffle): Promise<void> {
    if (shuffle.mode === 'push') return;
    const hdfs = this.hdfs(shuffle.user);
    await prepareDirectory(this.#settings, hdfs);
    await hdfs.setUpDirectory('MKDIRS', shuffle.directory, '700');
  }

  /** It never fails: a token that stays runs out by itself. */
  async cancelToken({ token }: Shuffle): Promise<void> {
    if (token) await this.kafka.tokens.cancel(token).catch(() => {});
  }

  close(): void {
    this.kafka.close();
  }
}
