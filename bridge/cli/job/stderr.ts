import { BridgeError, messageOf } from '../../base/errors.ts';
import { counted } from '../../base/format.ts';
import { KIB } from '../../base/units.ts';
import { mapLimited, pause } from '../../base/waiting.ts';
import { jobHelperOf } from '../../config/hadoop.ts';
import type { Attempt, AttemptLocations, LogName, Master } from '../../hadoop/master.ts';
import type { JobRecord } from '../../history/job-record.ts';
import type { JobAccess } from '../../lookup/access.ts';
import { print, say } from '../output/terminal.ts';

export interface StderrRequest {
  job: string;
  /** All of them if absent. */
  attempt?: string;
  tailKib: number;
  logName: LogName;
  record?: JobRecord;
}

const READS_AT_ONCE = 8;
const FOLLOW_MS = 1500;
const LISTING_MS = 5000;
/** How much of what was shown of a log is enough to find that place again. */
const ANCHOR_LENGTH = 2000;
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

function stderrReader(master: Master, workers: string[], tailKib: number, logName: LogName) {
  const silent = new Set<string>();
  return async ({ attempt, web }: Attempt): Promise<{ text: string; web: string } | undefined> => {
    for (const worker of web ? [web] : workers) {
      if (silent.has(worker)) continue;
      try {
        const text = await master.readLog(worker, attempt, logName, { last: tailKib * KIB });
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
  { settings, master }: JobAccess,
  { job, attempt, tailKib, logName, record }: StderrRequest,
): Promise<void> {
  const found = await master.attemptsOf(job, jobHelperOf(settings));
  for (const web of found.silent)
    say(`The worker at ${new URL(web).host} does not answer, so its attempts are missing.`);
  const attempts = mergeAttempts(record, found.attempts);
  const read = stderrReader(master, found.workers, tailKib, logName);
  if (attempt) {
    const known = attempts.find((candidate) => candidate.attempt === attempt);
    const log = await read(known ?? { attempt });
    const absence = known
      ? `No worker has the log of ${attempt}. ${GONE}`
      : `${job} has no ${attempt}. See those that wrote to stderr with "mrbridge job logs ${job}".`;
    if (!log) throw new BridgeError('NOT_FOUND', absence);
    return log.text ? print(log.text) : say(`${attempt} wrote nothing to ${logName}.`);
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
  if (shown === 0) say(`No attempt of ${job} wrote to ${logName}.`);
  if (missing > 0) say(`No log was found for ${counted(missing, 'attempt')}.`);
}

/** What `text`, the end of a log, has beyond what was shown. Only a log that is read whole keeps its offsets. */
export function newPart(shown: { length: number; end: string }, text: string): string {
  if (text.startsWith(shown.end, shown.length - shown.end.length)) return text.slice(shown.length);
  const at = text.lastIndexOf(shown.end);
  if (at >= 0) return text.slice(at + shown.end.length);
  // A worker may answer from an index that lags behind.
  return text.length < shown.length && shown.length <= ANCHOR_LENGTH ? '' : `\n[…]\n${text}`;
}

/** Prints what attempts write to stderr as they do, until the job or the one attempt has ended. */
export async function followStderr(
  { settings, master, jobs }: JobAccess,
  { job, attempt: only, tailKib, logName }: StderrRequest,
): Promise<void> {
  const shown = new Map<string, { length: number; end: string; web: string; isWhole: boolean }>();
  let listed: AttemptLocations = { attempts: [], workers: [], silent: [] };
  let [listAt, last] = [0, ''];
  for (let running = true; running; await pause(running ? FOLLOW_MS : 0)) {
    running = (await master.stateOf(job)) === 'running';
    const record = (await jobs.recorded(job))?.view?.record;
    if (!running || performance.now() >= listAt) {
      listed = await master.attemptsOf(job, jobHelperOf(settings));
      listAt = performance.now() + LISTING_MS;
    }
    const all = mergeAttempts(record, listed.attempts).filter(({ attempt }) => attempt === (only ?? attempt));
    const read = stderrReader(master, listed.workers, tailKib, logName);
    await mapLimited(
      all.filter(({ attempt }) => !shown.get(attempt)?.isWhole),
      READS_AT_ONCE,
      async ({ attempt, state, web }) => {
        const before = shown.get(attempt);
        const log = await read({ attempt, web: web ?? before?.web });
        if (!log) return;
        const text = withoutHadoopFrames(log.text);
        const added = newPart(before ?? { length: 0, end: '' }, text);
        const place = added || !before ? { length: text.length, end: text.slice(-ANCHOR_LENGTH) } : before;
        shown.set(attempt, { ...place, web: log.web, isWhole: state !== undefined && state !== 'running' && !added });
        if (!added) return;
        if (last !== attempt && !only) print(`${last && '\n'}==> ${attempt} (on ${new URL(log.web).hostname}) <==`);
        print(added.replace(/^\n/, ''));
        last = attempt;
      },
    );
    if (only && shown.get(only)?.isWhole) return;
  }
}
