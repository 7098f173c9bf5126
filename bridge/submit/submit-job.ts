import { connectMaster } from '../config/hadoop.ts';
import { withJobProperties } from '../config/settings.ts';
import { unparsed } from '../diagnosis/causes/job.ts';
import { describeJob } from '../diagnosis/description.ts';
import { RemoteJob } from '../diagnosis/remote-job.ts';
import { CLIENT, type ClientMessage } from '../hadoop/client/protocol.ts';
import type { Submitter } from '../hadoop/client/submitter.ts';
import { familyOf } from '../hadoop/versions.ts';
import { parseArguments, usageError } from '../job/arguments.ts';
import { shortClassName } from '../job/class-names.ts';
import type { JobResult } from '../job/events.ts';
import { isOnlyThroughClient, type JobSpec } from '../job/job-spec.ts';
import { newerArgument } from '../job/newer-names.ts';
import { asStep } from '../job/workflow.ts';
import { JobNotes } from '../rerun/job-notes.ts';
import { planReuse, takeOverOutput } from '../rerun/rerun.ts';
import { SavedJobs } from '../rerun/saved-job.ts';
import { type Stamps, takeStamps } from '../rerun/stamps.ts';
import { Cleaner } from '../shuffle/lifetime/cleaner.ts';
import { ShuffleStorage } from '../shuffle/lifetime/storage.ts';
import { detach } from './follow/detach.ts';
import { followJob } from './follow/follow-job.ts';
import type { Submission } from './follow/submission.ts';
import { type Layout, layOut, layoutMessage } from './plan/layout.ts';
import { prepareShuffle } from './plan/open-shuffle.ts';
import { specOfParsed } from './plan/parsed-job.ts';
import { goesToStock, MAX_MAPS, type Plan, planShuffle, reasonFor, runsInClient } from './plan/plan.ts';
import { slotsFor } from './plan/slots.ts';
import { AS_IT_IS, instructionsFor, type Opened, stockInstructions } from './plan/swaps.ts';
import type { JobRequest, PendingJob } from './request.ts';
import { type Fallback, takeOverUnattended } from './restart.ts';
import { refusal, send } from './send.ts';
import { warningsFor } from './warnings/warnings.ts';

interface Prepared {
  plan: Plan;
  opened?: Opened;
  stamps?: Stamps;
  /** Once its splits are known. */
  layout?: Layout;
}

function announce(plan: Plan, spec: JobSpec, { fallback, emit }: JobRequest): void {
  emit({ type: 'planned', shuffle: plan.shuffle, reason: reasonFor(plan) });
  if (!fallback && !spec.driver) for (const message of warningsFor(spec)) emit({ type: 'warning', message });
}

/** The number that the site has fixed. Unless the job asks for just that, Hadoop itself can lose records. */
function fixedReducers({ obstacle }: Plan): number | undefined {
  return obstacle && 'reducers' in obstacle ? obstacle.reducers : undefined;
}

function detaches({ detach, spec }: PendingJob): boolean {
  return detach || (!spec.driver && spec.args.includes('-background'));
}

/** Hadoop's own client runs it to its end. */
async function leaveToHadoop(submitter: Submitter, { output }: JobSpec): Promise<JobResult> {
  submitter.instruct({ ...AS_IT_IS, handOver: true });
  await submitter.link.receive();
  const exitCode = await submitter.link.exited;
  return { exitCode, state: exitCode === 0 ? 'succeeded' : 'failed', output, counters: {} };
}

/** Opens the shuffle, and notes the state of the job's files if it may have to run again. */
async function prepare(job: PendingJob, wanted: Plan): Promise<Prepared> {
  const { submitter, spec, startedAt, signal } = job;
  const mayRunAgain = wanted.keep || job.rerun || (detaches(job) && wanted.rooms);
  const [shuffle, stamps] = await Promise.all([
    prepareShuffle(job, wanted),
    // Whatever keeps the files from being looked at, Hadoop will say it better when it submits the job.
    mayRunAgain ? takeStamps(submitter, spec, startedAt, signal).catch(() => undefined) : undefined,
  ]);
  return { ...shuffle, stamps };
}

/** Takes over the maps and the output folder of the job that this one follows, if there is one. */
async function takeOver(job: PendingJob, { opened, stamps }: Prepared): Promise<void> {
  const { submitter, spec, master, storage, rerun, fallback, emit } = job;
  if (fallback?.unattended) await takeOverUnattended(fallback.unattended, spec, job.user, submitter);
  if (!rerun || job.signal?.aborted) return;
  const say = (message: string): void => emit({ type: 'notice', message });
  const warn = (message: string): void => emit({ type: 'warning', message });
  if (opened)
    Object.assign(opened, await planReuse(rerun, { spec, shuffle: opened.shuffle, stamps }, storage.kafka, say));
  await takeOverOutput(rerun, spec, { submitter, master, savedJobs: new SavedJobs(job.home) }, warn);
}

async function layOutStaged(
  job: PendingJob,
  prepared: Prepared,
  staged: ClientMessage<'staged'>,
): Promise<ClientMessage<'layout'>> {
  const { spec, settings, master } = job;
  const staging = { spec, settings, plan: prepared.plan, staged, kept: prepared.opened?.keptMaps };
  prepared.layout = layOut(staging, await slotsFor(staging, master));
  return layoutMessage(prepared.layout);
}

/** Saves a job that the master has accepted. */
function submissionOf(job: PendingJob, prepared: Prepared, submitted: ClientMessage<'submitted'>): Submission {
  const { spec, settings, user, rerun, fallback } = job;
  const { plan, opened, stamps, layout } = prepared;
  const { job: id, name, maps, madeOutput } = submitted;
  const reducers = fixedReducers(plan) ?? Math.max(0, plan.reducers);
  const grouped = {
    ...(layout?.maps && { splits: layout.splits }),
    ...(layout?.reducers && { reduceTasks: layout.reducers.length }),
  };
  const facts = { job: id, ...asStep(name, spec.conf), user, maps, reducers, shuffle: plan.shuffle, ...grouped };
  const description = describeJob(spec, plan.obstacle);
  const { args, cwd, files, conf, profile } = spec;
  const saved = { job: id, facts, startedAt: Date.now(), description, args, cwd, files, madeOutput, stamps };
  const notes = new JobNotes(
    // Only a job whose arguments are known can be run again, and only plain records can be looked at.
    spec.driver ? undefined : new SavedJobs(job.home),
    { ...saved, shuffle: plan.keys ? undefined : opened?.shuffle, conf: Object.fromEntries(conf.properties) },
    settings,
    { rerunOf: rerun?.earlier.job, replaces: fallback?.replaces },
  );
  const remote = new RemoteJob(job.submitter.ask, id, job.master, profile.family, isOnlyThroughClient(spec));
  return { ...job, job: remote, facts, shuffle: opened?.shuffle, description, notes };
}

async function submitPending(job: PendingJob, wanted: Plan): Promise<JobResult | Fallback> {
  const { spec, settings } = job;
  const prepared = await prepare(job, wanted);
  const { plan, opened } = prepared;
  const withdraw = async (): Promise<unknown> => opened && job.cleaner.withdraw(opened.shuffle).catch(() => {});
  announce(plan, spec, job);
  await takeOver(job, prepared).catch(async (error) => {
    await withdraw();
    throw error;
  });
  const sent = await send(
    job,
    job.fallback ? stockInstructions(spec, fixedReducers(plan)) : instructionsFor(spec, settings, opened, plan),
    (staged) => layOutStaged(job, prepared, staged),
  );
  if ('state' in sent) {
    await withdraw();
    const obstacle = plan.hasAdapter && sent.diagnosis?.obstacle;
    return obstacle && goesToStock(obstacle, spec, settings) ? { obstacle } : sent;
  }
  const submission = submissionOf(job, prepared, sent);
  job.emit({ type: 'submitted', job: sent.job, url: sent.url ?? '' });
  // Only now have its splits been counted. Following a job that has too many ends it at once.
  if (detaches(job) && !(opened && sent.maps > MAX_MAPS)) return detach(submission);
  return (await followJob(submission)) ?? detach(submission);
}

/** Takes a job that has been described to its end. */
export async function submitSpec(
  submitter: Submitter,
  spec: JobSpec,
  request: JobRequest,
): Promise<JobResult | Fallback> {
  const wanted = planShuffle(spec, request.settings, request.fallback?.obstacle);
  if (!spec.driver && (runsInClient(spec) || spec.missingApi)) {
    announce(wanted, spec, request);
    return leaveToHadoop(submitter, spec);
  }
  const [storage, master] = [new ShuffleStorage(request.settings), connectMaster(request.settings)];
  const job = { ...request, submitter, spec, storage, master, cleaner: new Cleaner(storage, master) };
  return submitPending(job, wanted).finally(() => storage.close());
}

/** Takes a job from the submitter's first message to its end. */
export async function submitJob(submitter: Submitter, request: JobRequest): Promise<JobResult | Fallback> {
  const { args, cwd, settings } = request;
  const profile = { version: settings['hadoop.version'], family: familyOf(settings) };
  const form = await submitter.link.receive();
  if (form?.type !== 'parsed') {
    const result = await refusal(submitter, form, unparsed(profile.family));
    const diagnosis =
      newerArgument(args, profile) ??
      shortClassName(args) ??
      (result.diagnosis || result.exitCode === 0 ? undefined : usageError(parseArguments(args)));
    return diagnosis ? { ...result, diagnosis } : result;
  }
  const spec = await specOfParsed(form.as(CLIENT.parsed), args, cwd, settings);
  return await submitSpec(submitter, spec, { ...request, settings: withJobProperties(settings, spec.conf.properties) });
}
