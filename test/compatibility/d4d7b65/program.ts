// program.ts INPUT OUTPUT: counts lines through the API, and prints what it saw.
import {
  BridgeError,
  type Counters,
  type Diagnosis,
  type ErrorCode,
  type JobEvent,
  type JobOptions,
  type JobResult,
  type Progress,
  runStreamingJob,
  type ShuffleMode,
} from 'mrbridge';

const seen: { shuffle?: ShuffleMode; progress?: Progress; job?: string } = {};
function onEvent(event: JobEvent): void {
  if (event.type === 'planned') seen.shuffle = event.shuffle;
  if (event.type === 'submitted') seen.job = event.job;
  if (event.type === 'progress') seen.progress = { map: event.map, shuffle: event.shuffle, reduce: event.reduce };
}

const [input, output] = process.argv.slice(2);
const args = ['-input', input, '-output', output, '-mapper', 'cat', '-reducer', 'wc -l'];
const options: JobOptions = { cwd: '/', signal: AbortSignal.timeout(200_000), onEvent };
const result: JobResult = await runStreamingJob(args, options);
const counters: Counters = result.counters;
const records: bigint = counters['Map-Reduce Framework']['Reduce input records'];

const again = await runStreamingJob(args);
const diagnosis: Diagnosis | undefined = again.diagnosis;
const code: ErrorCode | undefined = await runStreamingJob(args, { home: '/nonexistent' }).then(
  () => undefined,
  (error: unknown) => (error instanceof BridgeError ? error.code : undefined),
);

console.log(
  JSON.stringify({
    first: [result.exitCode, result.state, result.output, result.job === seen.job, `${records}`, typeof records],
    again: [again.exitCode, again.state, typeof diagnosis?.cause, typeof diagnosis?.nextStep],
    events: [seen.shuffle, seen.progress],
    errors: [code, new BridgeError('REFUSED', 'no', { cause: 1 }).name],
  }),
);
