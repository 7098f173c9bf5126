import { randomBytes } from 'node:crypto';
import { BridgeError, messageOf } from '../../base/errors.ts';
import { loadClusterSettings, withJobProperties } from '../../config/settings.ts';
import { mergeOptions, type Option, splitAssignment, valuesOf, writeArguments } from '../../job/arguments.ts';
import type { JobEvent, JobResult, ShuffleMode } from '../../job/events.ts';
import { runJob } from '../../submit/run-job.ts';
import { JobFiles } from '../job-files.ts';
import { withScratchFolder } from '../scratch-folder.ts';
import type { Output } from './line-hashes.ts';
import { compareOutputs, type Likeness } from './outputs.ts';
import type { Side } from './surplus.ts';

export interface CompareRequest {
  options: Option[];
  home: string;
  cwd: string;
  signal: AbortSignal;
  onEvent(side: Side, event: JobEvent): void;
  say(line: string): void;
}

export interface Run extends Pick<JobResult, 'job' | 'state' | 'diagnosis'> {
  shuffle?: ShuffleMode;
  /** Why it did not take the shuffle that was asked for. */
  fallback?: string;
  /** From the start of its client to the job's end. */
  seconds: number;
  /** Of its tasks, with their programs and agents. Absent where Hadoop has not counted it. */
  cpuSeconds?: number;
}

/** What `mrbridge compare --json` prints. */
export interface Comparison extends Partial<Record<Side, Run>>, Pick<Likeness, 'firstDifference'> {
  verdict: Likeness['verdict'] | 'failed';
  /** How many stock has written. */
  files?: number;
  /** Holds both outputs, if they differ. */
  folder?: string;
}

/** Hadoop's own, such as _SUCCESS and _logs. */
const HIDDEN = /(^|\/)[_.]/;

function withOptions({ options, cwd }: CompareRequest, output: string, ...properties: string[]): string[] {
  const added = [{ name: 'output', value: output }, ...properties.map((value) => ({ name: 'D', value }))];
  return writeArguments(mergeOptions(options, added, cwd));
}

/** A site that is still trying the bridge out may have made stock its default. */
function shuffleToTry({ home, options }: CompareRequest): string {
  const { shuffle } = withJobProperties(
    loadClusterSettings(home),
    valuesOf(options, 'D', 'jobconf').map(splitAssignment),
  );
  return shuffle === 'stock' ? 'auto' : shuffle;
}

async function run(request: CompareRequest, side: Side, folder: string): Promise<Run> {
  const { home, cwd, signal } = request;
  const shuffle = side === 'stock' ? side : shuffleToTry(request);
  const keepNothing = ['failed', 'succeeded'].map((end) => `mrbridge.keep.${end}.minutes=0`);
  const args = withOptions(request, `${folder}/${side}`, `mrbridge.shuffle=${shuffle}`, ...keepNothing);
  let planned: Pick<Run, 'shuffle' | 'fallback'> = {};
  const onEvent = (event: JobEvent): void => {
    if (event.type === 'planned')
      planned = { shuffle: event.shuffle, fallback: event.shuffle === 'stock' ? event.reason : undefined };
    request.onEvent(side, event);
  };
  const start = performance.now();
  const { job, state, diagnosis, counters } = await runJob(args, { home, cwd, signal, onEvent });
  const cpuMs = Number(counters['Map-Reduce Framework']?.['CPU time spent (ms)']);
  const seconds = Math.round(performance.now() - start) / 1000;
  return { job, state, ...planned, seconds, cpuSeconds: cpuMs / 1000 || undefined, diagnosis };
}

async function outputsIn(files: JobFiles, signal: AbortSignal): Promise<Record<Side, Output>> {
  const { folder, paths } = await files.output();
  const outputOf = (side: Side): Output => {
    const prefix = `${folder}/${side}/`;
    const names = paths.flatMap((path) => (path.startsWith(prefix) ? path.slice(prefix.length) : []));
    return {
      files: names.filter((name) => !HIDDEN.test(name)).sort(),
      read: (name) => files.text(prefix + name, signal),
    };
  };
  return { stock: outputOf('stock'), bridge: outputOf('bridge') };
}

/** The bridge goes first, so that whatever a second run gains from warm caches is stock's. */
async function runBoth(request: CompareRequest, folder: string, files: JobFiles): Promise<Comparison> {
  const bridge = await run(request, 'bridge', folder);
  if (bridge.state === 'refused' || request.signal.aborted) return { verdict: 'failed', bridge };
  const stock = await run(request, 'stock', folder);
  if (stock.state !== 'succeeded' || bridge.state !== 'succeeded') return { verdict: 'failed', stock, bridge };
  request.say('Comparing the outputs.');
  const outputs = await outputsIn(files, request.signal);
  const likeness = await withScratchFolder((scratch) => compareOutputs(outputs, scratch));
  return {
    ...likeness,
    stock,
    bridge,
    files: outputs.stock.files.length,
    ...(likeness.verdict === 'different' && { folder }),
  };
}

/** Runs a streaming job on the bridge and on stock, into a folder beside its output, which is kept if the two differ. */
export async function compareJob(request: CompareRequest): Promise<Comparison> {
  const { options, home, cwd, say } = request;
  if (options.some(({ name }) => name === 'background' || name === 'detach'))
    throw new BridgeError('BAD_CONFIG', 'Both jobs are followed to their end. Leave out -background and --detach.');
  const name = `_mrbridge-compare-${randomBytes(4).toString('hex')}`;
  const folder = (valuesOf(options, 'output')[0] ?? '').replace(/[^/]*\/*$/, name);
  // It must still remove the folder after an interrupt.
  const files = new JobFiles(home, { args: withOptions(request, folder), cwd }, new AbortController().signal);
  let comparison: Comparison | undefined;
  let mayExist = false;
  const onEvent: CompareRequest['onEvent'] = (side, event) => {
    mayExist ||= event.type === 'submitted';
    request.onEvent(side, event);
  };
  try {
    comparison = await runBoth({ ...request, onEvent }, folder, files);
    return comparison;
  } finally {
    if (mayExist && !comparison?.folder)
      await files.discardOutput().catch((error) => say(`${folder} could not be removed. ${messageOf(error)}`));
    files.close();
  }
}
