import { type Clock, systemClock } from '../base/clock.ts';
import { BridgeError, hasCode, messageOf } from '../base/errors.ts';
import { listDirectory } from '../hadoop/hdfs/directories.ts';
import { parseAttempt } from '../hadoop/ids.ts';
import type { Master } from '../hadoop/master.ts';
import type { CommitState } from './commit-state.ts';
import type { Shuffle } from './messages.ts';
import type { Folder, ShuffleStorage } from './storage.ts';

/** How long a shuffle may exist without a job before its client is taken for dead. */
const UNCLAIMED_MS = 10 * 60_000;

/** What Kafka and HDFS themselves say of a shuffle. */
export interface Remains {
  id: string;
  hasTopic: boolean;
  heading: CommitState | undefined;
  folder: Omit<Folder, 'id'> | undefined;
  /** Named by its log, or else by its files. */
  job: string | undefined;
}

/**
 * The one owner of deletion. Whoever calls it only says where to look: it finds the job in what the shuffle itself
 * has stored, and removes nothing until the master has said that this job is over.
 */
export class Cleaner {
  readonly #storage: ShuffleStorage;
  readonly #master: Pick<Master, 'stateOf' | 'unfinishedJobs'>;
  readonly #clock: Clock;
  /** For each shuffle that names no job: since when it is known, and the jobs that it might belong to. */
  readonly #unclaimed = new Map<string, { since: number; suspects?: string[] }>();

  constructor(storage: ShuffleStorage, master: Pick<Master, 'stateOf' | 'unfinishedJobs'>, clock = systemClock) {
    this.#storage = storage;
    this.#master = master;
    this.#clock = clock;
  }

  /** Returns whether nothing is left of it. Safe to repeat. */
  async clean(claimed: Pick<Shuffle, 'id' | 'topic' | 'logStart' | 'ownsTopic' | 'user'>): Promise<boolean> {
    const { id, topic, ownsTopic } = claimed;
    const topics = await this.#storage.kafka.listTopics();
    const hasTopic = topics.includes(this.#storage.placesOf(id).topic);
    const shared = !hasTopic && !ownsTopic && topics.includes(topic) ? claimed : undefined;
    return this.removeIfOver(await this.inspect(id, hasTopic, claimed.user, shared));
  }

  /** `shared` is where its log is, if that is in a topic which it does not own. `user` is whose directory to look in. */
  async inspect(
    id: string,
    hasTopic: boolean,
    user?: string,
    shared?: Pick<Shuffle, 'topic' | 'logStart'>,
  ): Promise<Remains> {
    const storage = this.#storage;
    const heading =
      hasTopic || shared
        ? await storage.heading(id, shared).catch((error) => {
            if (!hasCode(error, 'NOT_FOUND')) throw error;
            return undefined;
          })
        : undefined;
    const { shuffle, submitted } = heading ?? {};
    const remains = { id, hasTopic, heading, job: submitted?.job };
    if (shuffle?.mode === 'push') return { ...remains, folder: undefined };
    if (shuffle && submitted) return { ...remains, folder: { owner: shuffle.user, modified: shuffle.openedAt } };
    const folder = (await storage.folders(shuffle?.user ?? user)).find((each) => each.id === id);
    const [file] = folder
      ? await listDirectory(storage.hdfs(folder.owner), storage.placesOf(id, folder.owner).directory)
      : [];
    return { ...remains, folder, job: remains.job ?? parseAttempt(file?.name.split('-')[0] ?? '')?.job };
  }

  async removeIfOver(remains: Remains): Promise<boolean> {
    const { id, hasTopic, folder, job } = remains;
    if (hasTopic || folder) {
      const over = job ? (await this.#master.stateOf(job)) !== 'running' : await this.#isAbandoned(remains);
      if (!over) return false;
      await this.#remove(id, hasTopic, folder?.owner);
    }
    this.#unclaimed.delete(id);
    return true;
  }

  /** For the client that opened a shuffle, and so wrote its job into the log. The daemon may have removed that log. */
  cleanOwn({ id, ownsTopic: hasTopic, mode, user, openedAt }: Shuffle, job: string): Promise<boolean> {
    const folder = mode === 'push' ? undefined : { owner: user, modified: openedAt };
    return this.removeIfOver({ id, hasTopic, heading: undefined, folder, job });
  }

  /** For the client that opened a shuffle, when Hadoop has not taken the job. */
  withdraw({ id, ownsTopic, mode, user }: Shuffle): Promise<void> {
    return this.#remove(id, ownsTopic, mode === 'push' ? undefined : user);
  }

  /** It could belong to any job that was unfinished when its client's time ran out, but to no later one. */
  async #isAbandoned({ id, heading, folder }: Remains): Promise<boolean> {
    const now = this.#clock.now();
    const known = this.#unclaimed.get(id) ?? { since: heading?.shuffle?.openedAt ?? folder?.modified ?? now };
    this.#unclaimed.set(id, known);
    if (now - known.since < UNCLAIMED_MS) return false;
    const unfinished = await this.#master.unfinishedJobs();
    known.suspects = (known.suspects ?? unfinished).filter((job) => unfinished.includes(job));
    return known.suspects.length === 0;
  }

  /** Both places are tried even if one fails. */
  async #remove(id: string, hasTopic: boolean, folderOwner: string | undefined): Promise<void> {
    const { topic, directory } = this.#storage.placesOf(id, folderOwner);
    const results = await Promise.allSettled([
      hasTopic && this.#deleteTopic(topic),
      folderOwner !== undefined && this.#storage.hdfs(folderOwner).remove(directory),
    ]);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  /** Where no topic can be deleted, one for each job would pile up for ever. */
  async #deleteTopic(topic: string): Promise<void> {
    const { kafka, sharedTopic } = this.#storage;
    try {
      await kafka.deleteTopic(topic);
    } catch (error) {
      if (!hasCode(error, 'UNSUPPORTED')) throw error;
      await kafka.createTopic(this.#storage.topicSpec({ topic: sharedTopic }));
      const next = `Its records expire by themselves, and later jobs share the topic ${sharedTopic}.`;
      throw new BridgeError('UNSUPPORTED', `${messageOf(error)} ${next}`, { cause: error });
    }
  }
}

/** Whether trying again soon would be in vain. */
export function isRefusal(error: unknown): boolean {
  return hasCode(error, 'REFUSED', 'UNSUPPORTED');
}
