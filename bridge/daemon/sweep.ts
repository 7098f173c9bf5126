import type { Clock } from '../base/clock.ts';
import { hasCode } from '../base/errors.ts';
import { currentUser, shufflesDirectory } from '../config/connections.ts';
import type { Settings } from '../config/schema.ts';
import { type DirectoryEntry, listDirectory } from '../hadoop/hdfs/directories.ts';
import { parseAttempt } from '../hadoop/ids.ts';
import type { Master } from '../hadoop/master.ts';
import type { JobFacts } from '../history/job-record.ts';
import { SHUFFLE_ID, type Shuffle } from '../shuffle/messages.ts';
import type { ShuffleStorage } from '../shuffle/storage.ts';

/** How long a shuffle may exist without a job, or a folder without a topic, before its client is taken for dead. */
const UNCLAIMED_MS = 10 * 60_000;

export interface SweeperParts {
  settings: Settings;
  storage: ShuffleStorage;
  master: Pick<Master, 'stateOf' | 'unfinishedJobs'>;
  clock: Clock;
  /** Whether a session already looks after this shuffle. */
  isOwned?(shuffleId: string): boolean;
  /** Called for a job that is still running. */
  adopt?(facts: JobFacts, shuffle: Shuffle): void;
}

/**
 * Removes what ended jobs have left in Kafka and HDFS. It looks only under this cluster's own names, and removes
 * nothing unless the master has answered.
 */
export class Sweeper {
  readonly #parts: SweeperParts;
  /** A topic with nothing in it has no age but the time for which this process has known of it. */
  #firstSeen = new Map<string, number>();

  constructor(parts: SweeperParts) {
    this.#parts = parts;
  }

  /** Returns the ids of the shuffles that it removed. */
  async sweep(): Promise<string[]> {
    const { settings, storage, clock, isOwned } = this.#parts;
    // Folders are listed first: a shuffle gets its topic and folder together, so one that starts now is not half seen.
    const folders = await listDirectory(storage.hdfs(currentUser()), shufflesDirectory(settings));
    const withTopics = await storage.idsInKafka();
    this.#firstSeen = new Map(withTopics.map((id) => [id, this.#firstSeen.get(id) ?? clock.now()]));
    const removed: string[] = [];
    for (const [id, seenAt] of this.#firstSeen) {
      if (!isOwned?.(id) && (await this.#sweepTopic(id, seenAt))) removed.push(id);
    }
    for (const folder of folders.filter(({ name }) => SHUFFLE_ID.test(name) && !this.#firstSeen.has(name))) {
      if (!isOwned?.(folder.name) && (await this.#sweepFolder(folder))) removed.push(folder.name);
    }
    return removed;
  }

  async #sweepTopic(id: string, seenAt: number): Promise<boolean> {
    const { storage, adopt } = this.#parts;
    const heading = await storage.heading(id).catch((error) => {
      if (!hasCode(error, 'NOT_FOUND', 'BAD_FORMAT')) throw error;
    });
    const shuffle = heading?.shuffle?.id === id ? heading.shuffle : undefined;
    const submitted = shuffle && heading?.submitted;
    const over = await this.#isOver(submitted?.job, shuffle?.openedAt ?? seenAt);
    if (over) await storage.remove(shuffle ?? { id, user: currentUser(), ownsTopic: true, mode: 'push' });
    else if (submitted)
      adopt?.({ ...submitted, user: shuffle.user, reducers: shuffle.reducers, shuffle: shuffle.mode }, shuffle);
    return over;
  }

  /** A killed attempt can write its last file after the clean-up, and a shuffle on a shared topic has only its folder. */
  async #sweepFolder({ name: id, owner, modified }: DirectoryEntry): Promise<boolean> {
    const { storage } = this.#parts;
    const [file] = await listDirectory(storage.hdfs(owner), storage.placesOf(id).directory);
    const over = await this.#isOver(parseAttempt(file?.name.split('-')[0] ?? '')?.job, modified);
    if (over) await storage.remove({ id, user: owner, ownsTopic: false, mode: 'pull' });
    return over;
  }

  /** A shuffle that names no job could belong to any that is running. */
  async #isOver(job: string | undefined, since: number): Promise<boolean> {
    const { master, clock } = this.#parts;
    if (job) return (await master.stateOf(job)) !== 'running';
    return clock.now() - since >= UNCLAIMED_MS && (await master.unfinishedJobs()).length === 0;
  }
}
