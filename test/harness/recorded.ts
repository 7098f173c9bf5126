// What stock Hadoop gave for the tests' jobs, by release, so that it need not run each of them again.

import { createHash } from 'node:crypto';
import type { ExecutionContext } from 'ava';
import { readIfPresent, writeAtomically } from '../../bridge/base/files.ts';
import { packagePath } from '../../bridge/base/paths.ts';
import type { Driver } from './driver.ts';

/** The journal of a real job of 107 tasks. test/faults/dashboard.test.ts records it. */
export const WIDE_JOB = packagePath('test', 'recordings', 'wide-job.json');

const LONGEST_TEXT = 200;

const sha256 = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');

/** An answer as it is recorded: JSON, with a digest in place of each long text. */
export function condensed(answer: unknown) {
  const shorten = (_name: string, value: unknown) =>
    typeof value === 'string' && value.length > LONGEST_TEXT ? { length: value.length, sha256: sha256(value) } : value;
  return JSON.parse(JSON.stringify(answer, shorten));
}

const recordingsIn = (file: string) => JSON.parse(readIfPresent(file) ?? '{}');

/** One line for each test. */
function record(file: string, title: string, recording: object) {
  const entries = Object.entries({ ...recordingsIn(file), [title]: recording });
  const lines = entries.map((entry) => `  ${entry.map((each) => JSON.stringify(each)).join(': ')}`);
  writeAtomically(file, `{\n${lines.sort().join(',\n')}\n}\n`);
}

/**
 * Stock's answer, condensed. `job` must hold all that decides it: arguments, programs and input. A recording counts
 * only for the very same job, and for any other `ask` runs stock. With TEST_RECORD it always does, and that is recorded.
 */
export async function stockAnswer(t: ExecutionContext, driver: Driver, job: unknown, ask: () => Promise<unknown>) {
  const file = packagePath('test', 'recordings', `${driver.settings['hadoop.version']}.json`);
  const digest = sha256(JSON.stringify(job));
  const recording = recordingsIn(file)[t.title];
  if (recording?.job === digest && !process.env.TEST_RECORD) return recording.answer;
  const answer = condensed(await ask());
  if (process.env.TEST_RECORD) record(file, t.title, { job: digest, answer });
  else t.log(`Stock ran too, since this job ${recording ? 'has changed' : 'is not recorded'}. See "npm run record".`);
  return answer;
}
