import { randomBytes } from 'node:crypto';
import { BridgeError, hasCode } from '../base/errors.ts';
import type { Form } from '../base/form.ts';
import { currentUser } from '../config/connections.ts';
import { connectMaster } from '../config/master.ts';
import type { Settings } from '../config/schema.ts';
import { withJobProperties } from '../config/settings.ts';
import { CLIENT } from '../hadoop/client-protocol.ts';
import { profileOf } from '../hadoop/versions.ts';
import type { Shuffle } from '../shuffle/messages.ts';
import { ShuffleStorage } from '../shuffle/storage.ts';
import { diagnoseRefusal } from './diagnosis.ts';
import type { JobEvent, JobResult } from './events.ts';
import { followJob } from './follow-job.ts';
import { type JobSpec, jobSpecOf } from './job-spec.ts';
import { MAX_RUNNING_JOBS, type Plan, planShuffle, runsInClient } from './plan.ts';
import { RemoteJob } from './remote-job.ts';
import type { Submitter } from './submitter.ts';
import { instructionsFor } from './swaps.ts';
import { oldClassName, warningsFor } from './warnings.ts';

type Emit = (event: JobEvent) => void;

/** The submitter has ended, or has said why Hadoop will not take the job. */
async function refusal(submitter: Submitter, form: Form | undefined): Promise<JobResult> {
  const failure = form?.as(CLIENT.failure);
  const diagnosis = failure && diagnoseRefusal(failure.error, failure.trace);
  return { exitCode: failure?.exit ?? (await submitter.exited), state: 'refused', counters: {}, diagnosis };
}

async function openShuffle(storage: ShuffleStorage, plan: Plan): Promise<Shuffle | undefined> {
  const { shuffle: mode, reducers, buckets } = plan;
  if (mode === 'stock' || mode === 'none') return undefined;
  const shuffle = await storage.describe({
    id: randomBytes(8).toString('hex'),
    user: currentUser(),
    mode,
    reducers,
    buckets,
  });
  if (shuffle.ownsTopic && (await storage.idsInKafka()).length >= MAX_RUNNING_JOBS) {
    const next = 'Wait for some to finish, or run "mrbridge daemon sweep" if they have.';
    throw new BridgeError(
      'LIMIT_EXCEEDED',
      `This cluster already has ${MAX_RUNNING_JOBS} bridge jobs, which is the limit. ${next}`,
    );
  }
  try {
    await storage.open(shuffle);
  } catch (error) {
    if (!hasCode(error, 'UNREACHABLE')) await storage.remove(shuffle).catch(() => {});
    throw error;
  }
  return shuffle;
}

async function submit(
  submitter: Submitter,
  spec: JobSpec,
  settings: Settings,
  emit: Emit,
  signal?: AbortSignal,
): Promise<JobResult> {
  const plan = planShuffle(spec, settings);
  emit({ type: 'planned', shuffle: plan.shuffle, reason: plan.reason });
  for (const message of warningsFor(spec)) emit({ type: 'warning', message });
  if (runsInClient(spec)) {
    submitter.instruct({ handOver: true, adapter: false, swap: {} });
    await submitter.receive();
    const exitCode = await submitter.exited;
    return { exitCode, state: exitCode === 0 ? 'succeeded' : 'failed', output: spec.output, counters: {} };
  }

  const storage = new ShuffleStorage(settings);
  try {
    const shuffle = await openShuffle(storage, plan);
    if (!signal?.aborted) submitter.instruct(instructionsFor(spec, settings, shuffle));
    const answer = signal?.aborted ? undefined : await submitter.receive();
    if (answer?.type !== 'submitted') {
      if (shuffle) await storage.remove(shuffle).catch(() => {});
      return signal?.aborted ? { exitCode: 1, state: 'killed', counters: {} } : await refusal(submitter, answer);
    }
    const { job: id, name, maps, url = '' } = answer.as(CLIENT.submitted);
    emit({ type: 'submitted', job: id, url });
    // Hadoop 3's -background. The daemon's sweep finds the shuffle by its tags.
    if (spec.args.includes('-background'))
      return { exitCode: 0, job: id, state: 'detached', output: spec.output, counters: {} };
    const facts = {
      job: id,
      name,
      user: currentUser(),
      maps,
      reducers: Math.max(0, plan.reducers),
      shuffle: plan.shuffle,
    };
    const job = new RemoteJob(submitter, id, connectMaster(settings), spec.profile.family);
    return await followJob({ spec, settings, storage, job, facts, shuffle, signal, emit });
  } finally {
    storage.close();
  }
}

/** Takes a job from the submitter's first message to its end. */
export async function submitJob(
  submitter: Submitter,
  { args, cwd, settings }: { args: string[]; cwd: string; settings: Settings },
  emit: Emit,
  signal?: AbortSignal,
): Promise<JobResult> {
  const profile = profileOf(settings['hadoop.version']);
  const form = await submitter.receive();
  if (form?.type !== 'parsed') {
    const result = await refusal(submitter, form);
    const newClass = profile.family.knowsNewNames ? undefined : args.find((arg) => oldClassName(arg));
    return newClass
      ? { ...result, diagnosis: diagnoseRefusal(`${newClass} is a Hadoop 2 class name.`, undefined) }
      : result;
  }
  const spec = jobSpecOf(form.as(CLIENT.parsed), args, cwd, profile);
  return await submit(submitter, spec, withJobProperties(settings, spec.conf.properties), emit, signal);
}
