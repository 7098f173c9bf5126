import { BridgeError } from '../base/errors.ts';
import { kafkaOptions, runsDirectory } from '../config/connections.ts';
import type { Settings } from '../config/schema.ts';
import { ensureSharedDirectory } from '../hadoop/hdfs/directories.ts';
import { WebHdfs } from '../hadoop/hdfs/webhdfs.ts';
import { KafkaClient } from '../kafka/client.ts';
import { TagLog } from './commit-log.ts';
import { RUN_ID, type Run, topicPrefix } from './messages.ts';

/** More partitions take longer to create and delete, and readers fetch by offset, so they add only parallel writes. */
const MAX_LANES = 16;
const PATIENCE_MS = 10_000;

/** Makes and removes what a run keeps in Kafka and HDFS. */
export class RunStorage {
  readonly kafka: KafkaClient;
  readonly #settings: Settings;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.kafka = new KafkaClient(kafkaOptions(settings), PATIENCE_MS);
  }

  /** Where a run of this cluster keeps its own things. Clean-up goes by this, never by what a message claims. */
  placesOf(id: string): Pick<Run, 'topic' | 'directory'> {
    return {
      topic: topicPrefix(this.#settings['cluster.id']) + id,
      directory: `${runsDirectory(this.#settings)}/${id}`,
    };
  }

  hdfs(user: string): WebHdfs {
    return new WebHdfs({ url: this.#settings['hdfs.url'], user }, PATIENCE_MS);
  }

  /** The ids of this cluster's runs that have a topic. */
  async runsInKafka(): Promise<string[]> {
    const prefix = topicPrefix(this.#settings['cluster.id']);
    const topics = (await this.kafka.listTopics()).filter((topic) => topic.startsWith(prefix));
    return topics.map((topic) => topic.slice(prefix.length)).filter((id) => RUN_ID.test(id));
  }

  /** Works out a run's places, and creates nothing yet. */
  async describe(run: Pick<Run, 'id' | 'user' | 'mode' | 'reducers' | 'buckets'>): Promise<Run> {
    const lanes = Math.min(run.reducers, MAX_LANES);
    const own = { ...run, ...this.placesOf(run.id), openedAt: Date.now(), ownsTopic: true, logStart: 0, lanes };
    const topic = this.#settings['kafka.topic'];
    if (topic === '') return own;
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

  async open(run: Run): Promise<void> {
    const results = await Promise.allSettled([this.#openLog(run), this.#openDirectory(run)]);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  /** Safe to repeat. Both places are tried even if one fails. */
  async remove(run: Pick<Run, 'id' | 'user' | 'ownsTopic' | 'mode'>): Promise<void> {
    const { topic, directory } = this.placesOf(run.id);
    const results = await Promise.allSettled([
      run.ownsTopic && this.kafka.deleteTopic(topic),
      run.mode !== 'push' && this.hdfs(run.user).remove(directory),
    ]);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  close(): void {
    this.kafka.close();
  }

  async #openLog(run: Run): Promise<void> {
    if (run.ownsTopic) {
      await this.kafka.createTopic({
        topic: run.topic,
        partitions: 1 + run.lanes,
        // Stated in full, so that a broker's own defaults cannot expire or recompress a running job's data.
        config: {
          'cleanup.policy': 'delete',
          'retention.ms': this.#settings['kafka.retention.hours'] * 3_600_000,
          'retention.bytes': -1,
          'compression.type': 'producer',
          'max.message.bytes': 1_048_588,
          'unclean.leader.election.enable': 'false',
        },
      });
    }
    await new TagLog(this.kafka, run).publish({ type: 'opened', run });
  }

  async #openDirectory(run: Run): Promise<void> {
    if (run.mode === 'push') return;
    const hdfs = this.hdfs(run.user);
    await ensureSharedDirectory(hdfs, runsDirectory(this.#settings));
    await hdfs.makePrivateDirectory(run.directory);
  }
}
