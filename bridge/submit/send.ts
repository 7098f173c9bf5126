// Has the submitter send a job to the master.

import { BridgeError, messageOf } from '../base/errors.ts';
import { type Form, writeForm } from '../base/form.ts';
import { pause, retry } from '../base/waiting.ts';
import type { Asked } from '../diagnosis/causes/job.ts';
import { diagnoseRefusal } from '../diagnosis/diagnosis.ts';
import { CLIENT, type ClientMessage } from '../hadoop/client/protocol.ts';
import type { Submitter } from '../hadoop/client/submitter.ts';
import { MASTER_ANSWER_MS } from '../hadoop/master.ts';
import type { JobResult } from '../job/events.ts';
import { isOnlyThroughClient } from '../job/job-spec.ts';
import type { PendingJob } from './request.ts';

type LayOut = (staged: ClientMessage<'staged'>) => Promise<ClientMessage<'layout'>>;

/** The submitter has ended, or has said why Hadoop will not take the job. */
export async function refusal(submitter: Submitter, form: Form | undefined, job: Asked): Promise<JobResult> {
  const failure = form?.as(CLIENT.failure);
  const diagnosis = failure && diagnoseRefusal(failure.error, failure.trace, job);
  return { exitCode: failure?.exit ?? (await submitter.link.exited), state: 'refused', counters: {}, diagnosis };
}

/** Uploading a job may take any time, but Hadoop's client would also wait for ever on a master that is frozen. */
async function whileMasterAnswers<T>(work: Promise<T>, { master, settings, signal }: PendingJob): Promise<T> {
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

/** A job with the adapter stops once more, when its splits are known. */
async function untilSubmitted({ link }: Submitter, layOut: LayOut): Promise<Form | undefined> {
  let form = await link.receive();
  for (; form?.type === 'staged'; form = await link.receive())
    link.send(writeForm(CLIENT.layout, await layOut(form.as(CLIENT.staged))));
  return form;
}

/** A result is that of a job which Hadoop does not have. */
export async function send(
  job: PendingJob,
  instructions: ClientMessage<'instructions'>,
  layOut: LayOut,
): Promise<ClientMessage<'submitted'> | JobResult> {
  const { submitter, spec, signal } = job;
  let answer: Form | undefined;
  if (!signal?.aborted) {
    submitter.instruct(instructions);
    const received = untilSubmitted(submitter, layOut);
    answer = await (isOnlyThroughClient(spec) ? received : whileMasterAnswers(received, job));
  }
  if (answer?.type === 'submitted') return answer.as(CLIENT.submitted);
  return signal?.aborted
    ? { exitCode: 1, state: 'killed', counters: {} }
    : refusal(submitter, answer, { ...spec, isStreaming: !spec.driver });
}
