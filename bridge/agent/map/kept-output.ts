import { BridgeError, hasCode, messageOf } from '../../base/errors.ts';
import { CommitLog } from '../../shuffle/commit/commit-log.ts';
import { isLoss, readIndex } from '../../shuffle/commit/indexes.ts';
import { type Reuse, reuseKey, splitRefs, splitsIn } from '../../shuffle/lifetime/keeping.ts';
import type { Index, Tag } from '../../shuffle/messages.ts';
import { entriesOf } from '../../shuffle/transport/segments.ts';
import type { AgentMessage } from '../pipe/protocol.ts';
import type { Shipper } from '../shipper.ts';
import type { Task } from '../task.ts';
import type { MapCommit } from './map-commit.ts';

type ReusingTask = Pick<Task, 'config' | 'start' | 'connection' | 'transport' | 'buffers'>;

async function copy(task: ReusingTask, { shuffle }: Reuse, tag: Tag, shipper: Shipper): Promise<Index[]> {
  const indexes = await Promise.all(tag.indexes.map((_, lane) => readIndex(task.connection, shuffle, tag, lane)));
  const transport = task.transport(shuffle);
  for (const [name, segments] of indexes.flatMap(({ buckets }) => Object.entries(buckets))) {
    const bucket = Number(name);
    for (const segment of segments) {
      await shipper.addCopy(bucket, segment, entriesOf(shuffle, segment, transport.load(bucket, segment.location)));
      if (shipper.heldBytes < task.buffers.mapBufferBytes) continue;
      shipper.dispatch();
      await shipper.idle();
    }
  }
  shipper.dispatch();
  await shipper.idle();
  return indexes;
}

/**
 * In a rerun, tags a copy of what the earlier job made of these splits, and names that attempt. A copy is verified on
 * the way, and lets either job's shuffle go without the other. Where there is none to be had, the mapper runs.
 */
export async function reuseKeptOutput(
  task: ReusingTask,
  shipper: Shipper,
  commit: MapCommit,
): Promise<AgentMessage<'earlier'>> {
  const { reuse } = task.config;
  const splits = splitRefs(task.start.split);
  const offset = reuse?.tags[reuseKey(splits, reuse.numbered)];
  if (!reuse || offset === undefined) return {};
  let tag: Tag | undefined;
  let indexes: Index[];
  try {
    tag = await new CommitLog(task.connection, reuse.shuffle).tagAt(offset);
    if (!tag || reuseKey(splitsIn(tag), false) !== reuseKey(splits, false))
      throw new BridgeError('NOT_FOUND', 'Another record is in the place of its tag.');
    indexes = await copy(task, reuse, tag, shipper);
  } catch (error) {
    if (!isLoss(error) && !hasCode(error, 'UNREACHABLE')) throw error;
    console.error(`mrbridge: the kept output cannot be read, so the mapper runs. ${messageOf(error)}`);
    await shipper.discard();
    return {};
  }
  for (const [bucket, digest] of indexes.flatMap(({ digests }) => Object.entries(digests)))
    commit.count(Number(bucket), digest);
  const { counters = '' } = indexes[0];
  const rival = await commit.commit(counters, {
    splits,
    strayKey: tag.strayKey,
    heavy: tag.heavy,
    keptFrom: tag.attempt,
  });
  return rival.winner ? rival : { winner: tag.attempt, counters };
}
