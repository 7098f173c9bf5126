import { randomBytes } from 'node:crypto';
import { SecretKey } from '../../base/encryption.ts';
import { BridgeError, hasCode, messageOf } from '../../base/errors.ts';
import type { Settings } from '../../config/schema.ts';
import type { Master } from '../../hadoop/master.ts';
import type { JobSpec } from '../../job/job-spec.ts';
import type { Obstacle } from '../../job/obstacle.ts';
import type { Cleaner } from '../../shuffle/lifetime/cleaner.ts';
import type { ShuffleStorage } from '../../shuffle/lifetime/storage.ts';
import type { Shuffle } from '../../shuffle/messages.ts';
import { goesToStock, MAX_RUNNING_JOBS, type Plan, planShuffle, refusalFor } from './plan.ts';
import { STAGES } from './room.ts';
import type { Opened } from './swaps.ts';

export interface Services {
  storage: ShuffleStorage;
  master: Master;
  cleaner: Cleaner;
}

export function failedWith(code: 'NO_KAFKA' | 'NO_HDFS' | 'NOT_PREPARED', error: unknown): Obstacle {
  return { code, error: error instanceof BridgeError ? error.code : 'CLUSTER_FAILED', detail: messageOf(error) };
}

/** Topics that could not be removed are no jobs, so the master has the last word. */
async function isFull({ storage, master }: Services): Promise<boolean> {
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

async function opened({ storage }: Services, shuffle: Shuffle): Promise<Opened> {
  return {
    shuffle,
    isReplicated: shuffle.mode === 'auto' && (await storage.kafka.replicaCount(shuffle.topic)) > 1,
    topicSpec: shuffle.ownsTopic ? storage.topicSpec(shuffle) : undefined,
  };
}

async function create(services: Services, shuffle: Shuffle): Promise<Opened | Obstacle> {
  const { storage, cleaner } = services;
  const [log, folder] = await Promise.allSettled([storage.openLog(shuffle), storage.openDirectory(shuffle)]);
  const fault = [log, folder].find((result) => result.status === 'rejected');
  if (!fault) return opened(services, shuffle);
  if (fault === folder && shuffle.mode === 'auto' && hasCode(fault.reason, 'DISK_FULL'))
    return opened(services, { ...shuffle, mode: 'push' });
  const kafkaIsAway = fault === log && hasCode(fault.reason, 'UNREACHABLE');
  const mode = folder.status === 'fulfilled' ? shuffle.mode : 'push';
  await cleaner.withdraw({ ...shuffle, ownsTopic: shuffle.ownsTopic && !kafkaIsAway, mode }).catch(() => {});
  return failedWith(fault === log ? 'NO_KAFKA' : 'NO_HDFS', fault.reason);
}

/** Makes a job's topic and folder, or says what stood in the way. Undefined for a job that needs neither. */
export async function openShuffle(
  services: Services,
  plan: Plan,
  user: string,
): Promise<Opened | Obstacle | undefined> {
  const { shuffle: mode, reducers, buckets, keep } = plan;
  if (mode === 'stock' || mode === 'none') return undefined;
  const id = randomBytes(8).toString('hex');
  const key = plan.encrypted ? new SecretKey() : undefined;
  try {
    const shuffle = await services.storage.describe({ id, user, mode, reducers, buckets, key, keep });
    if (shuffle.ownsTopic && (await isFull(services)))
      return { code: 'PAST_LIMIT', of: 'jobs', limit: MAX_RUNNING_JOBS };
    return await create(services, shuffle);
  } catch (error) {
    return failedWith('NO_KAFKA', error);
  }
}

/** Puts a plan to the cluster, and changes it where that cannot be done. */
export async function prepareShuffle(
  services: Services,
  spec: JobSpec,
  { settings, user }: { settings: Settings; user: string },
  plan: Plan,
): Promise<{ plan: Plan; opened?: Opened }> {
  const cramped = await ungrantedRoom(services.master, plan);
  if (cramped && goesToStock(cramped, spec, settings)) return { plan: planShuffle(spec, settings, cramped) };
  const made = await openShuffle(services, plan, user);
  if (made && 'code' in made) {
    if (goesToStock(made, spec, settings)) return { plan: planShuffle(spec, settings, made) };
    throw refusalFor(made);
  }
  return { plan: cramped ? { ...plan, rooms: undefined } : plan, opened: made };
}
