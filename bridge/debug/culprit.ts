import { splitterOf } from '../records/dialect.ts';
import type { Range } from './line-file.ts';
import { type LocalJob, StepFailure } from './local-job.ts';
import { type Likeness, type Narrowed, narrow } from './narrow.ts';

/** The record that breaks a program. */
export interface Culprit extends Narrowed {
  /** Its start, without the line end. */
  text: string;
  /** Among the step's records, from 1. */
  number: number;
  /** For a combiner or a reducer. */
  key?: string;
  /** How many records `needed` has. */
  neededRecords: number;
}

const SHOWN_BYTES = 2000;

/** Programs like to say how many lines they have read, which a cut changes. */
function signatureOf({ end, diagnosis }: StepFailure): string {
  return [diagnosis.cause, diagnosis.stderr?.split('\n').at(-1)].join().replace(/\d+/g, '0') + end.status;
}

/** Undefined if the program fails like that whatever it is given, or merely stops reading. */
export async function findCulprit(job: LocalJob, failure: StepFailure): Promise<Culprit | undefined> {
  const { step, end, diagnosis } = failure;
  const run = (ranges: Range[]): Promise<Likeness> =>
    job.run(step, undefined, ranges).then(
      () => 'other',
      (error) => {
        if (!(error instanceof StepFailure)) throw error;
        if (signatureOf(error) !== signatureOf(failure)) return 'other';
        return diagnosis.stderr && error.diagnosis.stderr === diagnosis.stderr ? 'same' : 'similar';
      },
    );
  if (end.status === 0 || end.startError || step.input.size === 0 || (await run([])) !== 'other') return undefined;
  const { input, stage } = step;
  const found = await narrow(input, run, { fedBytes: end.fedBytes, keepsState: stage !== 'map' });
  const [start, stop] = found.record;
  const bytes = input.read([start, Math.min(stop - 1, start + SHOWN_BYTES)]);
  return {
    ...found,
    text: `${bytes}${stop - 1 - start > SHOWN_BYTES ? '…' : ''}`,
    number: await input.countLines([[0, stop]]),
    key:
      stage === 'map'
        ? undefined
        : bytes.toString('utf8', 0, splitterOf(job.spec.conf, 'map').keyLength(bytes, 0, bytes.length)),
    neededRecords: await input.countLines(found.needed),
  };
}
