import { BridgeError, messageOf } from '../base/errors.ts';
import type { Form } from '../base/form.ts';
import { pause, retry } from '../base/waiting.ts';
import { connectMaster } from '../config/hadoop.ts';
import type { Settings } from '../config/schema.ts';
import { withJobProperties } from '../config/settings.ts';
import { JobRegistration } from '../daemon-client/job-registration.ts';
import { describeJob } from '../diagnosis/description.ts';
import { diagnoseRefusal } from '../diagnosis/diagnosis.ts';
import { RemoteJob } from '../diagnosis/remote-job.ts';
import { CLIENT } from '../hadoop/client/protocol.ts';
import type { Submitter } from '../hadoop/client/submitter.ts';
import { MASTER_ANSWER_MS, type Master } from '../hadoop/master.ts';
import { familyOf } from '../hadoop/versions.ts';
import { parseArguments, usageError } from '../job/arguments.ts';
import { shortClassName } from '../job/class-names.ts';
import type { JobEvent, JobResult } from '../job/events.ts';
import type { JobSpec } from '../job/job-spec.ts';
import { newerArgument } from '../job/newer-names.ts';
import { JobNotes } from '../rerun/job-notes.ts';
import { planReuse, type Rerun, takeOverOutput } from '../rerun/rerun.ts';
import type { ClaimRestart } from '../rerun/restart-claim.ts';
import { SavedJobs } from '../rerun/saved-job.ts';
import { takeStamps } from '../rerun/stamps.ts';
import { CommitLog } from '../shuffle/commit/commit-log.ts';
import { Cleaner } from '../shuffle/lifetime/cleaner.ts';
import { ShuffleStorage } from '../shuffle/lifetime/storage.ts';
import { followJob } from './follow/follow-job.ts';
import { prepareShuffle } from './plan/open-shuffle.ts';
import { specOfParsed } from './plan/parsed-job.ts';
import { goesToStock, MAX_MAPS, type Plan, planShuffle, reasonFor, runsInClient } from './plan/plan.ts';
import { instructionsFor, stockInstructions } from './plan/swaps.ts';
import { type Fallback, takeOverUnattended } from './restart.ts';
import { warningsFor } from './warnings/warnings.ts';

export interface JobRequest {
  /** Set when the bridge has been tried already. */
  fallback?: Fallback;
  args: string[];
  cwd: string;
  home: string;
  startedAt: number;
  rerun?: Rerun;
  detach?: boolean;
  /** Absent where nobody else could start the job again. */
  claimRestart?: ClaimRestart;
  /** Whether a driver has ended, and left the job to run. */
  hasLeft?(): boolean;
  user: string;
  settings: Settings;
  signal: AbortSignal | undefined;
  emit(event: JobEvent): void;
}

/** The submitter has ended, or has said why Hadoop will not take the job. */
async function refusal(submitter: Submitter, form: Form | undefined): Promise<JobResult> {
  const failure = form?.as(CLIENT.failure);
  const diagnosis = failure && diagnoseRefusal(failure.error, failure.trace);
  return { exitCode: failure?.exit ?? (await submitter.link.exited), state: 'refused', counters: {}, diagnosis };
}

/** Uploading a job may take any time, but Hadoop's client would also wait for ever on a master that is frozen. */
async function whileMasterAnswers<T>(work: Promise<T>, master: Master, { settings, signal }: JobRequest): Promise<T> {
  const done = new AbortController();
  const policy = {
    retryTimeoutMs: settings['retry.timeout.seconds'] * 1000,
    signal: done.signal,
    worthRetrying: () => !signal?.aborted,
  };
  const watch = async (): Promise<T> => {
    for (;;) {
      await pause(MASTER_ANSWER_MS, done.signal);
      if (done.signal.aborted) return work;
      await retry(policy, () => master.version()).catch((error) => {
        const next = 'Check the master, and "mrbridge job list" before you submit the job again.';
        throw new BridgeError('UNREACHABLE', `The master has stopped answering: ${messageOf(error)} ${next}`);
      });
    }
  };
  return Promise.race([work, watch()]).finally(() => done.abort());
}

function announce(plan: Plan, spec: JobSpec, { fallback, emit }: JobRequest): void {
  emit({ type: 'planned', shuffle: plan.shuffle, reason: reasonFor(plan) });
  if (!fallback && !spec.driver) for (const message of warningsFor(spec)) emit({ type: 'warning', message });
}

/** The number that the site has fixed. Unless the job asks for just that, Hadoop itself can lose records. */
function fixedReducers({ obstacle }: Plan): number | undefined {
  return obstacle && 'reducers' in obstacle ? obstacle.reducers : undefined;
}

/** Takes a job that has been described to its end. */
export async function submitSpec(
  submitter: Submitter,
  spec: JobSpec,
  request: JobRequest,
): Promise<JobResult | Fallback> {
  const { settings, user, rerun, fallback, emit, signal, hasLeft } = request;
  const warn = (message: string): void => emit({ type: 'warning', message });
  const wanted = planShuffle(spec, settings, fallback?.obstacle);
  if (!spec.driver && (runsInClient(spec) || spec.missingApi)) {
    announce(wanted, spec, request);
    submitter.instruct({ ...stockInstructions(spec), handOver: true });
    await submitter.link.receive();
    const exitCode = await submitter.link.exited;
    return { exitCode, state: exitCode === 0 ? 'succeeded' : 'failed', output: spec.output, counters: {} };
  }

  const storage = new ShuffleStorage(settings);
  const master = connectMaster(settings);
  const onlyThroughClient = spec.otherCluster || spec.tokensOnly;
  const cleaner = new Cleaner(storage, master);
  try {
    const savedJobs = new SavedJobs(request.home);
    const detaches = request.detach || (!spec.driver && spec.args.includes('-background'));
    // Whatever keeps the files from being looked at, Hadoop will say it better when it submits the job.
    const [{ plan, opened }, stamps] = await Promise.all([
      prepareShuffle({ storage, master, cleaner }, spec, request, wanted),
      wanted.keep || rerun || (detaches && wanted.rooms)
        ? takeStamps(submitter, spec, request.startedAt, signal).catch(() => undefined)
        : undefined,
    ]);
    announce(plan, spec, request);
    if (fallback?.unattended) await takeOverUnattended(fallback.unattended, spec, user, submitter);
    const shuffle = opened?.shuffle;
    if (rerun && !signal?.aborted) {
      try {
        const say = (message: string): void => emit({ type: 'notice', message });
        if (opened)
          opened.reuse = await planReuse(rerun, { spec, shuffle: opened.shuffle, stamps }, storage.kafka, say);
        await takeOverOutput(rerun, spec, { submitter, master, savedJobs }, warn);
      } catch (error) {
        if (shuffle) await cleaner.withdraw(shuffle).catch(() => {});
        throw error;
      }
    }
    let answer: Form | undefined;
    if (!signal?.aborted) {
      submitter.instruct(
        fallback ? stockInstructions(spec, fixedReducers(plan)) : instructionsFor(spec, settings, opened, plan),
      );
      answer = await (onlyThroughClient
        ? submitter.link.receive()
        : whileMasterAnswers(submitter.link.receive(), master, request));
    }
    if (answer?.type !== 'submitted') {
      if (shuffle) await cleaner.withdraw(shuffle).catch(() => {});
      if (signal?.aborted) return { exitCode: 1, state: 'killed', counters: {} };
      const result = await refusal(submitter, answer);
      const obstacle = shuffle && result.diagnosis?.obstacle;
      return obstacle && goesToStock(obstacle, spec, settings) ? { obstacle } : result;
    }
    const { job: id, name, maps, madeOutput, url = '' } = answer.as(CLIENT.submitted);
    const reducers = fixedReducers(plan) ?? Math.max(0, plan.reducers);
    const facts = { job: id, name, user, maps, reducers, shuffle: plan.shuffle };
    const description = describeJob(spec, plan.obstacle);
    const { args, cwd, files, output } = spec;
    const saved = { job: id, facts, startedAt: Date.now(), description, args, cwd, files, madeOutput, stamps };
    const notes = new JobNotes(
      // Only a streaming job can be run again, and only plain records can be looked at.
      spec.driver ? undefined : savedJobs,
      { ...saved, shuffle: plan.keys ? undefined : shuffle, conf: Object.fromEntries(spec.conf.properties) },
      settings,
      { rerunOf: rerun?.earlier.job, replaces: fallback?.replaces },
    );
    emit({ type: 'submitted', job: id, url });
    const detach = async (): Promise<JobResult> => {
      // Where this fails, a sweep finds the job by its shuffle's tags.
      const announced =
        shuffle &&
        new CommitLog(storage.kafka, shuffle).publish({ type: 'submitted', job: id, name, maps }).catch(() => {});
      const [followed] = await Promise.all([
        spec.otherCluster || new JobRegistration(settings, facts, shuffle, description).handOver(),
        announced,
      ]);
      if (!followed && shuffle)
        warn(`No daemon is following the job, so its shuffle stays until "mrbridge job wait ${id}" or a sweep.`);
      return { exitCode: 0, job: id, state: 'detached', output, counters: {} };
    };
    // Only now have its splits been counted. Following a job that has too many ends it at once.
    if (detaches && !(shuffle && maps > MAX_MAPS)) return await detach();
    const job = new RemoteJob(submitter.ask, id, master, spec.profile.family, onlyThroughClient);
    const outcome = await followJob({
      spec,
      settings,
      storage,
      cleaner,
      job,
      facts,
      shuffle,
      description,
      notes,
      signal,
      hasLeft,
      claimRestart: request.claimRestart,
      emit,
    });
    return outcome ?? (await detach());
  } finally {
    storage.close();
  }
}

/** Takes a job from the submitter's first message to its end. */
export async function submitJob(submitter: Submitter, request: JobRequest): Promise<JobResult | Fallback> {
  const { args, cwd, settings } = request;
  const profile = { version: settings['hadoop.version'], family: familyOf(settings) };
  const form = await submitter.link.receive();
  if (form?.type !== 'parsed') {
    const result = await refusal(submitter, form);
    const diagnosis =
      newerArgument(args, profile) ??
      shortClassName(args) ??
      (result.diagnosis || result.exitCode === 0 ? undefined : usageError(parseArguments(args)));
    return diagnosis ? { ...result, diagnosis } : result;
  }
  const spec = await specOfParsed(form.as(CLIENT.parsed), args, cwd, settings);
  return await submitSpec(submitter, spec, { ...request, settings: withJobProperties(settings, spec.conf.properties) });
}
