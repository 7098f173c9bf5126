import { hasCode } from '../../base/errors.ts';
import type { MessageLog, Partitions, TopicSpec } from '../../kafka/log.ts';
import type { Shuffle, Submitted } from '../messages.ts';
import { CommitLog } from './commit-log.ts';

/**
 * A task's way to its shuffle's topic, which makes the topic again if it has gone. To reducers that is one more loss
 * of map output. The new log names the job, so it is cleaned up even if the job had ended.
 */
export function restoring(kafka: MessageLog, shuffle: Shuffle, spec: TopicSpec, submitted: Submitted): Partitions {
  const orRestore = <T>(use: () => Promise<T>): Promise<T> =>
    use().catch(async (error) => {
      if (!hasCode(error, 'NOT_FOUND')) throw error;
      await kafka.createTopic(spec);
      const log = new CommitLog(kafka, shuffle);
      await log.publish({ type: 'opened', shuffle });
      await log.publish(submitted);
      return use();
    });
  return {
    read: (...args) => kafka.read(...args),
    append: (...args) => orRestore(() => kafka.append(...args)),
    startOffset: (of) => orRestore(() => kafka.startOffset(of)),
    endOffset: (of) => orRestore(() => kafka.endOffset(of)),
  };
}
