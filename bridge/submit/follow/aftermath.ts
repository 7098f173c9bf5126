// What a job that has ended leaves behind.

import { messageOf } from '../../base/errors.ts';
import { until } from '../../base/waiting.ts';
import { formatDiagnosis } from '../../diagnosis/diagnosis.ts';
import type { Diagnosis } from '../../job/outcome.ts';
import { isRefusal } from '../../shuffle/lifetime/cleaner.ts';
import type { RunningJob } from './running-job.ts';
import type { Submission } from './submission.ts';

const CLEAN_UP_MS = 20_000;

/** `stamps` are those of the output folder and all that is in it. */
export function leftoverParts({ spec }: Submission, state: string, stamps: Record<string, string> = {}): string[] {
  const [folder, ...paths] = Object.keys(stamps).sort();
  const count = paths.filter((path) => /^\/[^_/][^/]*$/.test(path.slice(folder.length))).length;
  if (count === 0) return [];
  return [
    `The ${state} job left ${count} finished part${count > 1 ? 's' : ''} in ${spec.output}. They are not a result: there is no _SUCCESS.${spec.driver ? '' : ' "mrbridge job rerun" replaces them.'}`,
  ];
}

/** Has the daemon clean up, or else does so itself. A shuffle that is to be kept ends up in `cleaner.kept`. */
export async function cleanUp(running: RunningJob, diagnosis: Diagnosis | undefined, mayKeep: boolean): Promise<void> {
  const { cleaner, facts, shuffle, emit } = running.submission;
  try {
    // With Kafka gone, nobody can remove a topic, and waiting for that would only delay the news.
    const outage = running.watch?.outage;
    if (await running.daemon.end(diagnosis && formatDiagnosis(diagnosis), outage ? 1000 : CLEAN_UP_MS)) return;
    if (outage) throw outage;
    if (!shuffle) return;
    const settled = async (): Promise<boolean> =>
      mayKeep
        ? (await cleaner.cleanOwn(shuffle, facts.job)) || cleaner.kept.has(shuffle.id)
        : cleaner.forgetOwn(shuffle, facts.job);
    // A ResourceManager hears of a job's end a moment after its client.
    if (!(await until(CLEAN_UP_MS, settled, 250))) throw new Error('The master has not called the job ended.');
  } catch (error) {
    const stays = isRefusal(error) ? 'could not all be removed' : 'stays until the next sweep';
    emit({ type: 'warning', message: `The job's shuffle data ${stays}. ${messageOf(error)}` });
  }
}
