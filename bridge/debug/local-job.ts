import { appendFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BridgeError } from '../base/errors.ts';
import { KIB } from '../base/units.ts';
import { SECRETS, variableOf } from '../config/schema.ts';
import { probableCause } from '../diagnosis/causes/attempt.ts';
import { endOf, ROLES } from '../diagnosis/diagnosis.ts';
import type { FileRange } from '../diagnosis/pieces.ts';
import { RENAMED } from '../hadoop/conf/job-conf.ts';
import { parseAttempt, taskOf } from '../hadoop/ids.ts';
import { splitAssignment } from '../job/arguments.ts';
import { commandOf, type JobSpec, type Stage, wordsOf } from '../job/job-spec.ts';
import type { Diagnosis } from '../job/outcome.ts';
import { MAX_CHUNK_BYTES } from '../records/collect/collector.ts';
import type { EntrySource } from '../records/format/entry.ts';
import { LineLayout } from '../records/format/layouts.ts';
import { Packer } from '../records/merge/packer.ts';
import { JobFiles } from './job-files.ts';
import { LineFile, type Range } from './line-file.ts';
import { type ProgramEnd, runProgram } from './program.ts';
import { withScratchFolder } from './scratch-folder.ts';
import { fillTaskFolder } from './task-folder.ts';

/** One run of one of the job's programs, as some task would make it. */
export interface Step {
  stage: Stage;
  attempt: string;
  input: LineFile;
  /** A map's split, with where in `input` the records of each piece begin. */
  pieces?: (FileRange & { offset: number })[];
}

/** A step whose program has failed, as it would have failed its task. */
export class StepFailure extends Error {
  readonly step: Step;
  readonly end: ProgramEnd;
  readonly diagnosis: Diagnosis;

  constructor(step: Step, end: ProgramEnd, diagnosis: Diagnosis) {
    super(diagnosis.cause);
    this.step = step;
    this.end = end;
    this.diagnosis = diagnosis;
  }
}

export interface LocalOptions {
  home: string;
  signal: AbortSignal;
  /** In place of the job's task timeout. */
  silenceMs?: number;
}

/** Streaming holds this much for a program, and does not notice if that is never read. */
const STREAMING_BUFFER_BYTES = 128 * KIB;
/** Linux takes no longer variable. */
const MAX_VARIABLE_BYTES = 128 * KIB - 1024;

export function attemptName(job: string, isMap: boolean, number: number): string {
  return `${job.replace('job', 'attempt')}_${isMap ? 'm' : 'r'}_${String(number).padStart(6, '0')}_0`;
}

/** Whether the job's reducer writes what it is given. */
export function passesThrough(spec: JobSpec): boolean {
  return !commandOf(spec, 'reduce') && (spec.conf.get('mapred.reducer.class')?.endsWith('.IdentityReducer') ?? true);
}

/** Runs a job's programs on this machine, with the files and variables that a task would give them. */
export class LocalJob {
  readonly spec: JobSpec;
  readonly files: JobFiles;
  /** Private, and removed at the end. */
  readonly scratch: string;
  readonly signal: AbortSignal;
  readonly #silenceMs: number;
  #filled: Promise<void> | undefined;
  #made = 0;

  private constructor(spec: JobSpec, { home, signal, silenceMs }: LocalOptions, scratch: string) {
    this.scratch = scratch;
    this.spec = spec;
    this.files = new JobFiles(home, spec, signal);
    this.signal = signal;
    this.#silenceMs = silenceMs ?? spec.conf.int('mapred.task.timeout', 600_000);
  }

  static with<T>(spec: JobSpec, options: LocalOptions, work: (job: LocalJob) => Promise<T>): Promise<T> {
    return withScratchFolder((scratch) => {
      const job = new LocalJob(spec, options, scratch);
      return work(job).finally(() => job.files.close());
    });
  }

  newPath(): string {
    return join(this.scratch, `lines-${this.#made++}`);
  }

  /** Records as a reducer or a combiner is given them. */
  linesOf(entries: EntrySource): Iterable<Buffer> {
    const separator = Buffer.from(this.spec.conf.get('stream.reduce.input.field.separator') ?? '\t');
    return new Packer(new LineLayout(separator), MAX_CHUNK_BYTES).pack(entries);
  }

  writeLines(entries: EntrySource): LineFile {
    const path = this.newPath();
    writeFileSync(path, '');
    for (const block of this.linesOf(entries)) appendFileSync(path, block);
    return new LineFile(path);
  }

  /** Throws a StepFailure if the program fails. With `ranges` it is given only those. */
  async run(step: Step, onOutput?: (chunk: Buffer) => unknown, ranges?: Range[]): Promise<void> {
    const { spec, signal } = this;
    const command = commandOf(spec, step.stage);
    const role = ROLES[step.stage];
    const framing = /^stream\.(map|reduce)\.(in|out)put$/;
    if (!command || [...spec.conf.properties].some(([name, value]) => framing.test(name) && value !== 'text')) {
      const what = command ? 'The job does not read and write plain text' : `The ${role.toLowerCase()} is a Java class`;
      throw new BridgeError(
        'UNSUPPORTED',
        `${what}, so it cannot be run here. Submit the job on a small input instead.`,
      );
    }
    const cwd = join(this.scratch, 'work');
    this.#filled ??= fillTaskFolder(cwd, spec, this.files);
    await this.#filled;
    const [program = '', ...args] = wordsOf(command);
    const words = [!program.includes('/') && existsSync(join(cwd, program)) ? `./${program}` : program, ...args];
    const input = step.input.stream(ranges);
    const end = await runProgram({
      words,
      cwd,
      env: this.#environment(step),
      input,
      onOutput,
      silenceMs: this.#silenceMs,
      signal,
    });
    const details = this.#taskDiagnostics(end, program);
    if (!details) return;
    const stderr = endOf(end.stderr);
    const path = step.pieces?.length === 1 ? step.pieces[0].path : undefined;
    const finding = probableCause({ spec, role, command, input: path, stderr, details });
    throw new StepFailure(step, end, { ...finding, command, input: path, stderr: stderr || undefined });
  }

  /** What a task would fail with, by which the cause is found as for any other. */
  #taskDiagnostics(end: ProgramEnd, program: string): string | undefined {
    if (end.timedOut) return `failed to report status for ${Math.ceil(this.#silenceMs / 1000)} seconds`;
    if (end.startError) return `Cannot run program "${program}": error=${end.startError}`;
    if (end.status !== 0 && this.spec.conf.get('stream.non.zero.exit.is.failure') !== 'false')
      return `subprocess failed with code ${end.status}`;
    return end.leftInputUnread && end.fedBytes > STREAMING_BUFFER_BYTES ? 'Broken pipe' : undefined;
  }

  #environment({ stage, attempt, pieces }: Step): NodeJS.ProcessEnv {
    const split = pieces?.[0];
    const { conf, profile } = this.spec;
    // Side files must not reach the job's real output.
    const sideFiles = join(this.scratch, 'output');
    mkdirSync(sideFiles, { recursive: true });
    const own: [name: string, value: unknown][] = [
      ['mapred.task.id', attempt],
      ['mapred.tip.id', taskOf(attempt)],
      ['mapred.job.id', parseAttempt(attempt)?.job],
      ['mapred.task.partition', parseAttempt(attempt)?.number],
      ['mapred.task.is.map', stage !== 'reduce'],
      ['mapred.work.output.dir', `file:${sideFiles}`],
      ['mapred.output.dir', `file:${sideFiles}`],
      ['map.input.file', split?.path],
      ['map.input.start', split?.start],
      ['map.input.length', split?.length],
    ];
    const { knowsNewNames } = profile.family;
    const properties = [
      ...conf.properties,
      ...[...RENAMED].flatMap((names) => (knowsNewNames ? names.map((name) => [name, conf.get(name)]) : [])),
      ...own.flatMap(([name, value]) => [name, conf.spelling(name)].map((spelling) => [spelling, value])),
    ].filter(([, value]) => value !== undefined && Buffer.byteLength(String(value)) < MAX_VARIABLE_BYTES);
    const added = conf.get('stream.addenvironment')?.split(' ').map(splitAssignment) ?? [];
    return Object.fromEntries([
      ...Object.entries(process.env).filter(([name]) => !SECRETS.map(variableOf).includes(name)),
      ...properties.map(([name, value]) => [String(name).replace(/[^A-Za-z\d]/g, '_'), String(value)]),
      ...added.filter(([name]) => name),
    ]);
  }
}
