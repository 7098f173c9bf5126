import { type Clock, systemClock } from '../../base/clock.ts';
import { BridgeError, hasCode, messageOf, undefinedIfNotFound } from '../../base/errors.ts';
import { listDirectory } from '../../hadoop/hdfs/directories.ts';
import { parseAttempt } from '../../hadoop/ids.ts';
import type { JobState, Master } from '../../hadoop/master.ts';
import { CommitLog, type LogPlace } from '../commit/commit-log.ts';
import type { CommitState } from '../commit/commit-state.ts';
import type { Kept, Shuffle } from '../messages.ts';
import { expired, settleKeeping } from './keeping.ts';
import type { Folder, ShuffleStorage } from './storage.ts';

/** How long a shuffle may exist without a job before its client is taken for dead. */
const UNCLAIMED_MS = 10 * 60_000;

/** A sweep cannot find a log in a shared topic, so a folder of this name and the time tells it what is kept. */
const KEPT_MARK = 'kept-';

/** What Kafka and HDFS themselves say of a shuffle. */
export interface StoredShuffle {
  id: string;
  hasTopic: boolean;
  logHeader: CommitState | undefined;
  folder: Omit<Folder, 'id'> | undefined;
  /** Named by its log, or else by its files. */
  job: string | undefined;
  /** With the place where its log was found. */
  shuffle?: Shuffle;
  /** By the mark in its folder. */
  markedUntil?: number;
}

/** Where somebody says that a shuffle is. */
type Claim = Pick<Shuffle, 'id' | 'topic' | 'logStart' | 'ownsTopic' | 'user'>;

export interface KeptShuffle extends Kept {
  shuffle: Shuffle;
  stored: StoredShuffle;
}

/**
 * The one owner of deletion. Whoever calls it only says where to look: it finds the job in what the shuffle itself
 * has stored, and removes nothing until the master has said that this job is over.
 */
export class Cleaner {
  /** By id: the shuffles of ended jobs that it has found to be kept. */
  readonly kept = new Map<string, KeptShuffle>();
  readonly #storage: ShuffleStorage;
  readonly #master: Pick<Master, 'stateOf' | 'unfinishedJobs'>;
  readonly #clock: Clock;
  /** For each shuffle that names no job: since when it is known, and the jobs that it might belong to. */
  readonly #unclaimed = new Map<string, { since: number; candidates?: string[] }>();

  constructor(storage: ShuffleStorage, master: Pick<Master, 'stateOf' | 'unfinishedJobs'>, clock = systemClock) {
    this.#storage = storage;
    this.#master = master;
    this.#clock = clock;
  }

  /** Returns whether nothing is left of it. Safe to repeat. */
  async clean(claimed: Claim): Promise<boolean> {
    return this.removeIfOver(await this.find(claimed));
  }

  async find(claimed: Claim): Promise<StoredShuffle> {
    const { id, topic, ownsTopic } = claimed;
    const topics = await this.#storage.kafka.listTopics();
    const hasTopic = topics.includes(this.#storage.placesOf(id).topic);
    const shared = !hasTopic && !ownsTopic && topics.includes(topic) ? claimed : undefined;
    return this.inspect(id, hasTopic, claimed.user, shared);
  }

  /** `shared` is where its log is, if that is in a topic which it does not own. `user` is whose directory to look in. */
  async inspect(
    id: string,
    hasTopic: boolean,
    user?: string,
    shared?: Pick<Shuffle, 'topic' | 'logStart'>,
  ): Promise<StoredShuffle> {
    const storage = this.#storage;
    const logHeader = hasTopic || shared ? await storage.logHeader(id, shared).catch(undefinedIfNotFound) : undefined;
    const { shuffle, submitted } = logHeader ?? {};
    const { topic, logStart } = shared ?? { ...storage.placesOf(id), logStart: 0 };
    const stored = {
      id,
      hasTopic,
      logHeader,
      job: submitted?.job,
      shuffle: shuffle && { ...shuffle, id, topic, logStart },
    };
    if (shuffle?.mode === 'push') return { ...stored, folder: undefined };
    if (shuffle && submitted) return { ...stored, folder: { owner: shuffle.user, modified: shuffle.openedAt } };
    const folder = (await storage.folders(shuffle?.user ?? user)).find((each) => each.id === id);
    const files = folder
      ? await listDirectory(storage.hdfs(folder.owner), storage.placesOf(id, folder.owner).directory)
      : [];
    const job = stored.job ?? parseAttempt(files[0]?.name.split('-')[0] ?? '')?.job;
    const mark = files.find(({ name }) => name.startsWith(KEPT_MARK))?.name.slice(KEPT_MARK.length);
    return { ...stored, folder, job, markedUntil: Number(mark) || undefined };
  }

  async removeIfOver(stored: StoredShuffle): Promise<boolean> {
    const { id, hasTopic, folder, job } = stored;
    if (hasTopic || folder || stored.shuffle?.keep) {
      const state = job ? await this.#master.stateOf(job) : undefined;
      const needed = state
        ? state === 'running' || (await this.#keeps(stored, state))
        : !(await this.#isAbandoned(stored));
      if (needed) return false;
      await this.#remove(id, hasTopic, folder?.owner);
    }
    this.#unclaimed.delete(id);
    this.kept.delete(id);
    return true;
  }

  /** For the client that opened a shuffle, and so wrote its job into the log. The daemon may have removed that log. */
  cleanOwn(shuffle: Shuffle, job: string): Promise<boolean> {
    return this.removeIfOver(ownStored(shuffle, job));
  }

  /** The same, but it is not kept. */
  forgetOwn(shuffle: Shuffle, job: string): Promise<boolean> {
    return this.forget(ownStored(shuffle, job));
  }

  /** Removes a shuffle whose job is over, even if it is kept. Returns false for one that still runs. */
  async forget(stored: StoredShuffle): Promise<boolean> {
    if (!(await this.removeIfOver({ ...stored, shuffle: undefined, markedUntil: undefined }))) return false;
    if (stored.shuffle && !stored.shuffle.ownsTopic) await this.#endKeeping(stored.shuffle);
    return true;
  }

  /** Forgets the oldest of each user's kept shuffles until the rest fit the budget. `present` are the ids that exist. */
  async fitBudgets(present: Set<string>): Promise<string[]> {
    for (const id of this.kept.keys()) if (!present.has(id)) this.kept.delete(id);
    const all = [...this.kept.values()];
    const due = [...new Set(all.map(({ shuffle }) => shuffle.user))].flatMap((user) =>
      expired(
        all.filter(({ shuffle }) => shuffle.user === user),
        this.#clock.now(),
      ),
    );
    for (const { stored } of due) await this.forget(stored);
    return due.map(({ shuffle }) => shuffle.id);
  }

  /** For the client that opened a shuffle, when Hadoop has not taken the job. */
  async withdraw(shuffle: Shuffle): Promise<void> {
    const { id, ownsTopic, mode, user } = shuffle;
    await this.#storage.cancelToken(shuffle);
    await this.#remove(id, ownsTopic, mode === 'push' ? undefined : user);
  }

  async #keeps(stored: StoredShuffle, end: JobState): Promise<boolean> {
    const { id, shuffle, folder, markedUntil = 0 } = stored;
    const now = this.#clock.now();
    if (!shuffle?.keep) return markedUntil > now;
    const known = this.kept.get(id);
    if (known) return known.until > now;
    const kept = await settleKeeping(this.#storage.kafka, shuffle, shuffle.keep, end, now);
    if (!kept) return false;
    if (folder && !stored.hasTopic) {
      const mark = `${this.#storage.placesOf(id, folder.owner).directory}/${KEPT_MARK}${kept.until}`;
      await this.#storage.hdfs(folder.owner).setUpDirectory('MKDIRS', mark, '700');
    }
    this.kept.set(id, { ...kept, shuffle, stored: { ...stored, logHeader: undefined } });
    return true;
  }

  /** A shared topic stays, so its log must say that the time is up. */
  async #endKeeping({ id, topic, logStart }: LogPlace): Promise<void> {
    await new CommitLog(this.#storage.kafka, { id, topic, logStart }).publish({ type: 'kept', until: 0, bytes: 0 });
  }

  /** It could belong to any job that was unfinished when its client's time ran out, but to no later one. */
  async #isAbandoned({ id, logHeader, folder }: StoredShuffle): Promise<boolean> {
    const now = this.#clock.now();
    const known = this.#unclaimed.get(id) ?? { since: logHeader?.shuffle?.openedAt ?? folder?.modified ?? now };
    this.#unclaimed.set(id, known);
    if (now - known.since < UNCLAIMED_MS) return false;
    const unfinished = await this.#master.unfinishedJobs();
    known.candidates = (known.candidates ?? unfinished).filter((job) => unfinished.includes(job));
    return known.candidates.length === 0;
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

function ownStored(shuffle: Shuffle, job: string): StoredShuffle {
  const { id, ownsTopic: hasTopic, mode, user, openedAt } = shuffle;
  const folder = mode === 'push' ? undefined : { owner: user, modified: openedAt };
  return { id, hasTopic, logHeader: undefined, folder, job, shuffle };
}

/** Whether trying again soon would be in vain. */
export function isRefusal(error: unknown): boolean {
  return hasCode(error, 'REFUSED', 'UNSUPPORTED');
}
