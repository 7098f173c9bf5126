import { hasCode } from '../base/errors.ts';
import { currentUser, shufflesDirectory } from '../config/connections.ts';
import type { Settings } from '../config/schema.ts';
import { listDirectory } from '../hadoop/hdfs/directories.ts';
import { parseAttempt } from '../hadoop/ids.ts';
import type { Master } from '../hadoop/master.ts';
import type { JobFacts } from '../history/job-record.ts';
import { CommitLog } from '../shuffle/commit-log.ts';
import { SHUFFLE_ID, type Shuffle } from '../shuffle/messages.ts';
import type { ShuffleStorage } from '../shuffle/storage.ts';

/** How long a shuffle may exist without a job, or a folder without a topic, before its client is taken for dead. */
const UNCLAIMED_MS = 10 * 60_000;

export interface Heading {
  shuffle?: Shuffle;
  facts?: JobFacts;
}

/** What the top of a shuffle's own commit log says about it. */
export async function readHeading({ storage }: { storage: ShuffleStorage }, id: string): Promise<Heading> {
  let shuffle: Shuffle | undefined;
  for await (const message of new CommitLog(storage.kafka, { id, ...storage.placesOf(id), logStart: 0 }).backlog()) {
    if (message.type === 'opened' && message.run.id === id) shuffle = message.run;
    // A client that died just after submitting wrote no job id, but every tag names its job.
    const job =
      message.type === 'submitted' ? message.job : message.type === 'tag' && parseAttempt(message.attempt)?.job;
    if (!shuffle || !job) continue;
    const { name = '', maps = 0 } = message.type === 'submitted' ? message : {};
    return {
      shuffle,
      facts: { job, name, maps, user: shuffle.user, reducers: shuffle.reducers, shuffle: shuffle.mode },
    };
  }
  return { shuffle };
}

export interface SweepOptions {
  settings: Settings;
  storage: ShuffleStorage;
  master: Master;
  /** Whether a session already looks after this shuffle. */
  isOwned(shuffleId: string): boolean;
  /** Called for a job that is still running. */
  adopt(facts: JobFacts, shuffle: Shuffle): void;
}

/**
 * Removes what ended jobs have left in Kafka and HDFS, and returns the ids of their shuffles. It looks only under this
 * cluster's own names, and removes nothing unless the master has answered.
 */
export async function sweep({ settings, storage, master, isOwned, adopt }: SweepOptions): Promise<string[]> {
  // Folders are listed first: a shuffle gets its topic and folder together, so one that starts now is not half seen.
  const folders = await listDirectory(storage.hdfs(currentUser()), shufflesDirectory(settings));
  const withTopics = await storage.idsInKafka();
  const removed: string[] = [];
  let idle: boolean | undefined;
  const abandoned = async (since: number): Promise<boolean> => {
    if (Date.now() - since < UNCLAIMED_MS) return false;
    idle ??= (await master.unfinishedJobs()).length === 0;
    return idle;
  };

  for (const id of withTopics.filter((candidate) => !isOwned(candidate))) {
    const { shuffle, facts } = await readHeading({ storage }, id).catch((error): Heading => {
      if (hasCode(error, 'NOT_FOUND', 'BAD_FORMAT')) return {};
      throw error;
    });
    const ended = facts
      ? (await master.stateOf(facts.job)) !== 'running'
      : await abandoned(shuffle?.openedAt ?? firstSeen(id));
    if (ended) {
      await storage.remove(shuffle ?? { id, user: currentUser(), ownsTopic: true, mode: 'push' });
      removed.push(id);
    } else if (facts && shuffle) adopt(facts, shuffle);
  }
  for (const id of emptyTopics.keys()) if (!withTopics.includes(id)) emptyTopics.delete(id);

  for (const { name: id, owner, modified } of folders) {
    if (!SHUFFLE_ID.test(id) || withTopics.includes(id) || isOwned(id)) continue;
    // A killed attempt can write its last file after the clean-up, and a shuffle on a shared topic has only its folder.
    const [file] = await listDirectory(storage.hdfs(owner), storage.placesOf(id).directory);
    const job = parseAttempt(file?.name.split('-')[0] ?? '')?.job;
    if (job ? (await master.stateOf(job)) === 'running' : !(await abandoned(modified))) continue;
    await storage.remove({ id, user: owner, ownsTopic: false, mode: 'pull' });
    removed.push(id);
  }
  return removed;
}

/** A topic with nothing in it has no age but the time for which this process has known of it. */
const emptyTopics = new Map<string, number>();

function firstSeen(id: string): number {
  if (!emptyTopics.has(id)) emptyTopics.set(id, Date.now());
  return emptyTopics.get(id) as number;
}
