import { BridgeError, messageOf } from '../base/errors.ts';
import { counted } from '../base/format.ts';
import { KIB } from '../base/units.ts';
import { hadoopClient } from '../config/hadoop.ts';
import type { Settings } from '../config/schema.ts';
import type { Attempt, Master } from '../hadoop/master.ts';
import type { JobRecord } from '../history/job-record.ts';
import { print, say } from './terminal.ts';

export interface StderrRequest {
  job: string;
  /** All of them if absent. */
  attempt?: string;
  tailKib: number;
  record?: JobRecord;
}

const READS_AT_ONCE = 8;
const GONE = 'Hadoop removes task logs after a while, and a restarted master forgets where they were.';

/** Streaming adds a stack trace of its own to a failed program's stderr. Its first line says all there is to say. */
export function withoutHadoopFrames(text: string): string {
  return text.replace(/(\n\tat .*)+/g, (frames) => (frames.includes('at org.apache.hadoop.streaming.') ? '' : frames));
}

/** The journal fills in what Hadoop has forgotten. Failed attempts come first. */
export function mergeAttempts(record: JobRecord | undefined, fromHadoop: Attempt[]): Attempt[] {
  const byId = new Map<string, Attempt>(Object.entries(record?.attempts ?? {}));
  for (const { attempt, state, web } of fromHadoop) {
    const earlier = byId.get(attempt);
    byId.set(attempt, { attempt, state: state ?? earlier?.state, web: web ?? earlier?.web });
  }
  const rank = ({ state }: Attempt): number => (state === 'failed' ? 0 : 1);
  return [...byId.values()].sort((a, b) => rank(a) - rank(b) || a.attempt.localeCompare(b.attempt));
}

function stderrReader(master: Master, workers: string[], tailKib: number) {
  const silent = new Set<string>();
  return async ({ attempt, web }: Attempt): Promise<{ text: string; web: string } | undefined> => {
    for (const worker of web ? [web] : workers) {
      if (silent.has(worker)) continue;
      try {
        const text = await master.readLog(worker, attempt, 'stderr', { last: tailKib * KIB });
        if (text !== undefined) return { text: text.trimEnd(), web: worker };
      } catch (error) {
        if (!silent.has(worker)) say(`Cannot read logs from ${worker}: ${messageOf(error)}`);
        // An error status is about one attempt; a worker that is down would cost a timeout for each.
        if (!/answered with status/.test(messageOf(error))) silent.add(worker);
      }
    }
    return undefined;
  };
}

export async function showStderr(
  settings: Settings,
  master: Master,
  { job, attempt, tailKib, record }: StderrRequest,
): Promise<void> {
  const found = await master.attemptsOf(job, () => hadoopClient(settings, say));
  for (const web of found.silent)
    say(`The worker at ${new URL(web).host} does not answer, so its attempts are missing.`);
  const attempts = mergeAttempts(record, found.attempts);
  const read = stderrReader(master, found.workers, tailKib);
  if (attempt) {
    const known = attempts.find((candidate) => candidate.attempt === attempt);
    const log = await read(known ?? { attempt });
    const absence = known
      ? `No worker has the log of ${attempt}. ${GONE}`
      : `${job} has no ${attempt}. See those that wrote to stderr with "mrbridge job logs ${job}".`;
    if (!log) throw new BridgeError('NOT_FOUND', absence);
    return log.text ? print(log.text) : say(`${attempt} wrote nothing to stderr.`);
  }
  // The plugin answers for a job's setup and cleanup attempts, which so succeed without a log or a journal entry.
  const ran = ({ attempt, state }: Attempt): boolean => state !== 'succeeded' || !!record?.attempts[attempt];
  let [reached, missing, shown] = [0, 0, 0];
  for (let from = 0; from < attempts.length; from += READS_AT_ONCE) {
    const batch = attempts.slice(from, from + READS_AT_ONCE);
    for (const [i, log] of (await Promise.all(batch.map(read))).entries()) {
      if (log) reached++;
      else if (ran(batch[i])) missing++;
      if (!log?.text) continue;
      const about = [batch[i].state, `on ${new URL(log.web).hostname}`].filter(Boolean).join(' ');
      print(`${shown++ > 0 ? '\n' : ''}==> ${batch[i].attempt} (${about}) <==\n${withoutHadoopFrames(log.text)}`);
    }
  }
  if (reached === 0) {
    const reason = record?.state === 'running' ? 'Try again when a task has started.' : GONE;
    throw new BridgeError('NOT_FOUND', `No worker has a log of ${job}. ${reason}`);
  }
  if (shown === 0) say(`No attempt of ${job} wrote to stderr.`);
  if (missing > 0) say(`No log was found for ${counted(missing, 'attempt')}.`);
}
