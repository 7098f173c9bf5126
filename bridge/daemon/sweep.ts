import { hasCode } from '../base/errors.ts';
import { currentUser, runsDirectory } from '../config/connections.ts';
import type { Settings } from '../config/schema.ts';
import { listDirectory } from '../hadoop/hdfs/directories.ts';
import { parseAttempt } from '../hadoop/ids.ts';
import type { Master } from '../hadoop/master.ts';
import type { JobFacts } from '../history/job-record.ts';
import { TagLog } from '../shuffle/commit-log.ts';
import { RUN_ID, type Run } from '../shuffle/messages.ts';
import type { RunStorage } from '../shuffle/storage.ts';

/** How long a run may exist without a job, or a folder without a topic, before its client is taken for dead. */
const UNCLAIMED_MS = 10 * 60_000;

export interface RunHeading {
  run?: Run;
  facts?: JobFacts;
}

/** What the top of a run's own tag log says about it. */
export async function readRunHeading({ storage }: { storage: RunStorage }, id: string): Promise<RunHeading> {
  let run: Run | undefined;
  for await (const message of new TagLog(storage.kafka, { id, ...storage.placesOf(id), logStart: 0 }).backlog()) {
    if (message.type === 'opened' && message.run.id === id) run = message.run;
    // A client that died just after submitting wrote no job id, but every tag names its job.
    const job =
      message.type === 'submitted' ? message.job : message.type === 'tag' && parseAttempt(message.attempt)?.job;
    if (!run || !job) continue;
    const { name = '', maps = 0 } = message.type === 'submitted' ? message : {};
    return { run, facts: { job, name, maps, user: run.user, reducers: run.reducers, shuffle: run.mode } };
  }
  return { run };
}

export interface SweepOptions {
  settings: Settings;
  storage: RunStorage;
  master: Master;
  /** Whether a session already looks after this run. */
  isOwned(runId: string): boolean;
  /** Called for a job that is still running. */
  adopt(facts: JobFacts, run: Run): void;
}

/**
 * Removes what ended jobs have left in Kafka and HDFS, and returns the ids of their runs. It looks only under this
 * cluster's own names, and removes nothing unless the master has answered.
 */
export async function sweep({ settings, storage, master, isOwned, adopt }: SweepOptions): Promise<string[]> {
  // Folders are listed first: a run gets its topic and folder together, so one that starts now is not half seen.
  const folders = await listDirectory(storage.hdfs(currentUser()), runsDirectory(settings));
  const withTopics = await storage.runsInKafka();
  const removed: string[] = [];
  let idle: boolean | undefined;
  const abandoned = async (since: number): Promise<boolean> => {
    if (Date.now() - since < UNCLAIMED_MS) return false;
    idle ??= (await master.unfinishedJobs()).length === 0;
    return idle;
  };

  for (const id of withTopics.filter((candidate) => !isOwned(candidate))) {
    const { run, facts } = await readRunHeading({ storage }, id).catch((error): RunHeading => {
      if (hasCode(error, 'NOT_FOUND', 'BAD_FORMAT')) return {};
      throw error;
    });
    const ended = facts
      ? (await master.stateOf(facts.job)) !== 'running'
      : await abandoned(run?.openedAt ?? firstSeen(id));
    if (ended) {
      await storage.remove(run ?? { id, user: currentUser(), ownsTopic: true, mode: 'push' });
      removed.push(id);
    } else if (facts && run) adopt(facts, run);
  }
  for (const id of emptyTopics.keys()) if (!withTopics.includes(id)) emptyTopics.delete(id);

  for (const { name: id, owner, modified } of folders) {
    if (!RUN_ID.test(id) || withTopics.includes(id) || isOwned(id)) continue;
    // A killed attempt can write its last file after the clean-up, and a run on a shared topic has only its folder.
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
