import { randomBytes } from 'node:crypto';
import { SecretKey } from '../base/encryption.ts';
import { BridgeError, hasCode, messageOf } from '../base/errors.ts';
import type { Master } from '../hadoop/master.ts';
import type { Cleaner } from '../shuffle/cleaner.ts';
import type { Shuffle } from '../shuffle/messages.ts';
import type { ShuffleStorage } from '../shuffle/storage.ts';
import type { Fallback } from './fallback.ts';
import { MAX_RUNNING_JOBS, type Plan } from './plan.ts';
import type { Opened } from './swaps.ts';

export interface Services {
  storage: ShuffleStorage;
  master: Master;
  cleaner: Cleaner;
}

/** Topics that could not be removed are no jobs, so the master has the last word. */
async function assertRoom({ storage, master }: Services): Promise<void> {
  if ((await storage.idsInKafka()).length < MAX_RUNNING_JOBS) return;
  if ((await master.unfinishedJobs()).length < MAX_RUNNING_JOBS) return;
  const what = `This cluster already has ${MAX_RUNNING_JOBS} bridge jobs, which is the limit.`;
  throw new BridgeError('LIMIT_EXCEEDED', `${what} Wait for some to finish.`);
}

/** Makes a job's topic and folder. Undefined for a job that needs neither. */
export async function openShuffle(
  services: Services,
  plan: Plan,
  user: string,
): Promise<Opened | Fallback | undefined> {
  const { storage, cleaner } = services;
  const { shuffle: mode, reducers, buckets, keep } = plan;
  if (mode === 'stock' || mode === 'none') return undefined;
  const id = randomBytes(8).toString('hex');
  const key = plan.encrypted ? new SecretKey() : undefined;
  const shuffle = await storage.describe({ id, user, mode, reducers, buckets, key, keep });
  if (shuffle.ownsTopic) await assertRoom(services);
  const opened = async (made: Shuffle): Promise<Opened> => ({
    shuffle: made,
    isReplicated: made.mode === 'auto' && (await storage.kafka.replicaCount(made.topic)) > 1,
    topicSpec: made.ownsTopic ? storage.topicSpec(made) : undefined,
  });
  const [log, folder] = await Promise.allSettled([storage.openLog(shuffle), storage.openDirectory(shuffle)]);
  const fault = [log, folder].find((result) => result.status === 'rejected');
  if (!fault) return opened(shuffle);
  if (fault === folder && mode === 'auto' && hasCode(fault.reason, 'DISK_FULL'))
    return opened({ ...shuffle, mode: 'push' });
  const kafkaIsAway = fault === log && hasCode(fault.reason, 'UNREACHABLE');
  const made = { ownsTopic: shuffle.ownsTopic && !kafkaIsAway, mode: folder.status === 'fulfilled' ? mode : 'push' };
  await cleaner.withdraw({ ...shuffle, ...made }).catch(() => {});
  // Hadoop's own shuffle needs neither WebHDFS nor that folder.
  if (fault === folder && mode === 'auto') return { stockBecause: messageOf(fault.reason).replace(/\.$/, '') };
  throw fault.reason;
}
