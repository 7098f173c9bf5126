import { randomBytes } from 'node:crypto';
import { SecretKey } from '../../base/encryption.ts';
import { BridgeError, hasCode, messageOf } from '../../base/errors.ts';
import { logsInByKerberos } from '../../config/kafka.ts';
import type { Master } from '../../hadoop/master.ts';
import type { Obstacle } from '../../job/obstacle.ts';
import { issueToken } from '../../shuffle/lifetime/job-token.ts';
import type { Shuffle } from '../../shuffle/messages.ts';
import type { PendingJob } from '../request.ts';
import { goesToStock, MAX_RUNNING_JOBS, type Plan, planShuffle, refusalFor } from './plan.ts';
import { STAGES } from './room.ts';
import type { Opened } from './swaps.ts';

export function failedWith(code: 'NO_KAFKA' | 'NO_HDFS' | 'NOT_PREPARED', error: unknown): Obstacle {
  return { code, error: error instanceof BridgeError ? error.code : 'CLUSTER_FAILED', detail: messageOf(error) };
}

/** Topics that could not be removed are no jobs, so the master has the last word. */
async function isFull({ storage, master }: PendingJob): Promise<boolean> {
  return (
    (await storage.idsInKafka()).length >= MAX_RUNNING_JOBS &&
    (await master.unfinishedJobs()).length >= MAX_RUNNING_JOBS
  );
}

/** A master that cannot be asked has promised nothing. */
async function ungrantedRoom(master: Master, { rooms }: Plan): Promise<Obstacle | undefined> {
  const asked = STAGES.flatMap((stage) => {
    const container = rooms?.[stage].enlargement?.container;
    return container ? [{ stage, container }] : [];
  });
  if (asked.length === 0) return undefined;
  const granted = await master.grants?.(asked.map(({ container }) => container)).catch(() => undefined);
  const refused = asked.find((_, i) => !granted?.[i]);
  return refused && { code: 'NO_ROOM', stage: refused.stage };
}

async function opened({ storage }: PendingJob, shuffle: Shuffle): Promise<Opened> {
  return {
    shuffle,
    isReplicated: shuffle.mode === 'auto' && (await storage.kafka.replicaCount(shuffle.topic)) > 1,
    topicSpec: shuffle.ownsTopic ? storage.topicSpec(shuffle) : undefined,
  };
}

async function create(job: PendingJob, shuffle: Shuffle): Promise<Opened | Obstacle> {
  const { storage, cleaner } = job;
  const [log, folder] = await Promise.allSettled([storage.openLog(shuffle), storage.openDirectory(shuffle)]);
  const fault = [log, folder].find((result) => result.status === 'rejected');
  if (!fault) return opened(job, shuffle);
  if (fault === folder && shuffle.mode === 'auto' && hasCode(fault.reason, 'DISK_FULL'))
    return opened(job, { ...shuffle, mode: 'push' });
  const kafkaIsAway = fault === log && hasCode(fault.reason, 'UNREACHABLE');
  const mode = folder.status === 'fulfilled' ? shuffle.mode : 'push';
  await cleaner
    .withdraw({ ...shuffle, ...(kafkaIsAway && { ownsTopic: false, token: undefined }), mode })
    .catch(() => {});
  return failedWith(fault === log ? 'NO_KAFKA' : 'NO_HDFS', fault.reason);
}

/** Makes a job's topic and folder, or says what stood in the way. Undefined for a job that needs neither. */
export async function openShuffle(job: PendingJob, plan: Plan): Promise<Opened | Obstacle | undefined> {
  const { shuffle: mode, reducers, buckets, keep } = plan;
  if (mode === 'stock' || mode === 'none') return undefined;
  const id = randomBytes(8).toString('hex');
  const key = plan.encrypted ? new SecretKey() : undefined;
  try {
    const shuffle = await job.storage.describe({ id, user: job.user, mode, reducers, buckets, key, keep });
    if (shuffle.ownsTopic && (await isFull(job))) return { code: 'PAST_LIMIT', of: 'jobs', limit: MAX_RUNNING_JOBS };
    if (!logsInByKerberos(job.settings)) return await create(job, shuffle);
    const { id: token, login } = await issueToken(job.settings, job.storage.kafka.tokens, job.user);
    const made = await create(job, { ...shuffle, token });
    return 'code' in made ? made : { ...made, login };
  } catch (error) {
    return failedWith('NO_KAFKA', error);
  }
}

/** Puts a plan to the cluster, and changes it where that cannot be done. */
export async function prepareShuffle(job: PendingJob, plan: Plan): Promise<{ plan: Plan; opened?: Opened }> {
  const { spec, settings, master } = job;
  const cramped = await ungrantedRoom(master, plan);
  if (cramped && goesToStock(cramped, spec, settings)) return { plan: planShuffle(spec, settings, cramped) };
  const made = await openShuffle(job, plan);
  if (made && 'code' in made) {
    if (goesToStock(made, spec, settings)) return { plan: planShuffle(spec, settings, made) };
    throw refusalFor(made);
  }
  return { plan: cramped ? { ...plan, rooms: undefined } : plan, opened: made };
}
