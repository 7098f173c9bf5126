import { createWriteStream } from 'node:fs';
import { resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { BridgeError } from '../base/errors.ts';
import { counted, formatCount } from '../base/format.ts';
import { formatBytes } from '../base/units.ts';
import { connectMaster, jobHelperOf } from '../config/hadoop.ts';
import { diagnose, formatDiagnosis, ROLES, stageOf } from '../diagnosis/diagnosis.ts';
import { parseRange } from '../diagnosis/pieces.ts';
import { parseAttempt } from '../hadoop/ids.ts';
import { commandOf } from '../job/job-spec.ts';
import type { Diagnosis } from '../job/outcome.ts';
import { findCulprit } from './culprit.ts';
import { LocalJob, type LocalOptions, type Step, StepFailure } from './local-job.ts';
import { LocalMap } from './local-map.ts';
import { joinPieces, locate } from './map-input.ts';
import type { OwnJob } from './own-job.ts';
import { StoredOutput } from './stored-output.ts';

export interface ReplayRequest extends LocalOptions {
  /** By default, the one that failed the job. */
  attempt?: string;
  /** Where to write the record. */
  save?: string;
  /** How it is getting on. */
  say(line: string): void;
}

/** From the client's notes, or where it did not see the end, from the workers' logs. */
async function failureOf({ saved, spec, settings }: OwnJob, { attempt }: ReplayRequest): Promise<Diagnosis> {
  const isWanted = (each: { attempt?: string }): boolean => each.attempt === (attempt ?? each.attempt);
  const noted = saved.end?.failures.filter(isWanted) ?? [];
  const best = noted.findLast(({ replay }) => replay) ?? noted.findLast(({ details }) => details);
  if (best) return best;
  const master = connectMaster(settings);
  const { attempts } = await master.attemptsOf(saved.job, jobHelperOf(settings));
  const failed = attempts.findLast((each) => isWanted(each) && (attempt !== undefined || each.state === 'failed'));
  if (failed?.web) return diagnose(spec, { attempt: failed.attempt, web: failed.web, details: '' }, master);
  const what = attempt
    ? `Neither this client nor the master knows of ${attempt}.`
    : `No attempt of ${saved.job} is known to have failed.`;
  throw new BridgeError('NOT_FOUND', `${what} See the attempts with "mrbridge job logs ${saved.job}".`);
}

async function stepOf(own: OwnJob, job: LocalJob, failure: Diagnosis): Promise<Step> {
  const { input: path, split, pieces } = failure;
  const attempt = failure.member ?? failure.attempt ?? '';
  const { isMap, number = 0 } = parseAttempt(attempt) ?? {};
  if (isMap) {
    const ranges = pieces?.flatMap((name) => parseRange(name) ?? []) ?? (path && split && [{ path, ...split }]);
    if (!ranges) {
      const next = 'Use "mrbridge try" with the job\'s arguments.';
      throw new BridgeError('NOT_FOUND', `The log of ${failure.attempt} does not name the files of its input. ${next}`);
    }
    return {
      stage: 'map',
      attempt,
      ...(await joinPieces(job, ranges, (range, to) => job.files.appendSplit(range, to))),
    };
  }
  const input = await StoredOutput.with(own.saved, own.settings, (output) =>
    output.merge(
      output.bucketsOf(number),
      { conf: job.spec.conf, folder: job.scratch, signal: job.signal },
      (entries) => job.writeLines(entries),
    ),
  );
  return { stage: 'reduce', attempt, input };
}

async function explain(
  job: LocalJob,
  failure: StepFailure,
  original: Diagnosis,
  request: ReplayRequest,
): Promise<string> {
  const { step, diagnosis } = failure;
  const role = ROLES[step.stage].toLowerCase();
  request.say('It fails here too. Looking for the record.');
  const culprit = await findCulprit(job, failure);
  const found = culprit && (await locate(job, step, culprit));
  const lines = [formatDiagnosis({ ...diagnosis, input: found?.path ?? diagnosis.input })];
  if (diagnosis.cause !== original.cause) lines.push(`On the cluster the cause was another: ${original.cause}`);
  if (!culprit)
    return [...lines, `No one record is to blame: the ${role} fails like that whatever it is given.`].join('\n');
  const place =
    found?.place ?? `key ${JSON.stringify(culprit.key)}, record ${formatCount(culprit.number)} of its input`;
  const file = resolve(request.save ?? `${original.attempt}.txt`);
  await pipeline(step.input.stream(culprit.needed), createWriteStream(file));
  const preceding =
    culprit.neededRecords > 1
      ? `, after the ${counted(culprit.neededRecords - 1, 'record')} that it needs to fail`
      : '';
  return [
    ...lines,
    `The record that breaks the ${role} (${place}):`,
    culprit.text,
    `Saved as ${file}${preceding}. Give that to ${commandOf(job.spec, step.stage)} as its input to test with.`,
  ].join('\n');
}

/** Runs a failed attempt's program here, on that attempt's input, and returns what that has shown. */
export async function replay(own: OwnJob, request: ReplayRequest): Promise<string> {
  const original = await failureOf(own, request);
  const stage = stageOf(original);
  return LocalJob.with(own.spec, request, async (job) => {
    const step = await stepOf(own, job, original);
    const role = ROLES[stage].toLowerCase();
    request.say(
      `Running the ${role} here, on the ${formatBytes(step.input.size)} that ${original.member ? 'it' : step.attempt} was given.`,
    );
    try {
      await (stage === 'combine'
        ? new LocalMap(job, own.saved.shuffle?.buckets ?? own.spec.conf.int('mapred.reduce.tasks', 1)).run(step)
        : job.run(step));
    } catch (error) {
      if (error instanceof StepFailure) return explain(job, error, original, request);
      throw error;
    }
    return [
      `The failure does not repeat: here the ${role} takes all of its input and succeeds.`,
      `On the cluster: ${original.cause}`,
      `Either its files or its input have changed since, or the cause lies with the worker or with chance. Go on with "mrbridge job rerun ${own.saved.job}".`,
    ].join('\n');
  });
}
