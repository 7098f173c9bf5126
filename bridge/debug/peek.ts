import { rmSync } from 'node:fs';
import { counted, formatProgress } from '../base/format.ts';
import type { JobConf } from '../hadoop/conf/job-conf.ts';
import type { JobFacts } from '../history/job-record.ts';
import { dialectOf, partitionerSpecs } from '../records/dialect.ts';
import type { EntrySource } from '../records/format/entry.ts';
import { countLineEnds, leadingLines } from './line-file.ts';
import { attemptName, LocalJob, type LocalOptions, passesThrough } from './local-job.ts';
import type { OwnJob } from './own-job.ts';
import { StoredOutput } from './stored-output.ts';

export interface PeekRequest extends LocalOptions {
  partition?: number;
  /** A whole key, or its leading fields. */
  key?: string;
  /** In lines; 0 for all. */
  limit: number;
  reduce: boolean;
  say(line: string): void;
  write(bytes: Buffer): Promise<void>;
}

/** Beyond this, holding the start of every segment would take more memory than merging them whole. */
const MAX_LEADING_ENTRIES = 10_000;

function keySeparator(conf: JobConf): string {
  return conf.get('stream.map.output.field.separator') ?? '\t';
}

function withKey(source: EntrySource, key: string, conf: JobConf): EntrySource {
  const whole = Buffer.from(key);
  const separators = [keySeparator(conf), conf.get('map.output.key.field.separator') ?? '\t'];
  const starts = separators.map((separator) => Buffer.from(key + separator));
  const matches = (given: Buffer): boolean =>
    given.equals(whole) || starts.some((start) => given.subarray(0, start.length).equals(start));
  return {
    next() {
      for (let entry = source.next(); entry; entry = source.next()) {
        if (matches(entry.key())) return entry;
        for (const _ of entry.valuePieces());
      }
      return undefined;
    },
  };
}

/** Undefined if the fields that are given do not decide it. */
function bucketOfKey(key: string, conf: JobConf, buckets: number): number | undefined {
  const specs = partitionerSpecs(conf) ?? [];
  const fields = key.split(conf.get('map.output.key.field.separator') ?? '\t').length;
  const isWhole =
    !conf.get('map.output.key.field.separator') &&
    key.split(keySeparator(conf)).length >= conf.int('stream.num.map.output.key.fields', 1);
  const decides = isWhole || (specs.length > 0 && specs.every(({ endField }) => endField > 0 && endField <= fields));
  const bytes = Buffer.from(key);
  return decides ? dialectOf(conf, buckets).partition(bytes, 0, bytes.length) : undefined;
}

/** Passes on lines up to a limit. */
class Head {
  lines = 0;
  /** Whether there was more. */
  isCut = false;
  readonly #request: PeekRequest;

  constructor(request: PeekRequest) {
    this.#request = request;
  }

  async add(chunk: Buffer): Promise<void> {
    const limit = this.#request.limit || Number.POSITIVE_INFINITY;
    const shown = leadingLines(chunk, limit - this.lines);
    this.lines += countLineEnds(shown);
    this.isCut ||= shown.length < chunk.length;
    if (shown.length > 0) await this.#request.write(Buffer.from(shown));
  }
}

const upTo = (count: number): number[] => Array.from({ length: count }, (_, i) => i);

/** The buckets to merge, for each run of the reducer or for the one listing. */
function partsToShow(output: StoredOutput, conf: JobConf, { partition, key, reduce }: PeekRequest) {
  const { reducers, buckets } = output.shuffle;
  const only = key === undefined ? undefined : bucketOfKey(key, conf, buckets);
  const all = reduce && output.hasPartitions ? upTo(reducers) : [undefined];
  return (partition === undefined ? all : [partition]).map((number) => {
    const own = number === undefined ? upTo(buckets) : output.bucketsOf(number);
    return { number: number ?? 0, buckets: own.filter((bucket) => bucket === (only ?? bucket)) };
  });
}

async function list(job: LocalJob, entries: EntrySource, head: Head): Promise<void> {
  for (const block of job.linesOf(entries)) {
    await head.add(block);
    if (head.isCut) return;
  }
}

async function runReducer(job: LocalJob, attempt: string, entries: EntrySource, head: Head): Promise<void> {
  const input = job.writeLines(entries);
  if (input.size > 0) await job.run({ stage: 'reduce', attempt, input }, (chunk) => head.add(chunk));
  rmSync(input.path);
}

async function show(job: LocalJob, output: StoredOutput, facts: JobFacts, request: PeekRequest): Promise<void> {
  const { conf } = job.spec;
  const { key, limit, reduce, say } = request;
  const tagged = output.tags.length;
  const share = `${tagged} of ${counted(facts.maps, 'map')} (${formatProgress(facts.maps > 0 ? tagged / facts.maps : 1)})`;
  say(
    reduce
      ? `Early result, from the output of ${share}. The reducer runs here, and nothing is saved.`
      : `The output of ${share}, sorted.`,
  );
  const head = new Head(request);
  const first = !reduce && key === undefined && limit > 0 && limit < MAX_LEADING_ENTRIES ? limit + 1 : undefined;
  for (const { number, buckets } of partsToShow(output, conf, request)) {
    await output.merge(buckets, { conf, folder: job.scratch, signal: job.signal, first }, (merged) => {
      const entries = key === undefined ? merged : withKey(merged, key, conf);
      if (!reduce || passesThrough(job.spec)) return list(job, entries, head);
      return runReducer(job, attemptName(facts.job, false, number), entries, head);
    });
    if (head.isCut) return say(`These are the first ${counted(limit, 'line')}. --limit 0 prints all.`);
  }
  if (head.lines === 0)
    say(key === undefined ? 'There are no records.' : `There are no records for the key ${JSON.stringify(key)}.`);
}

/** Prints a running or kept job's map output, or what its reducer makes of that. */
export function peek({ saved, spec, settings }: OwnJob, request: PeekRequest): Promise<void> {
  return StoredOutput.with(saved, settings, (output) =>
    LocalJob.with(spec, request, (job) => show(job, output, saved.facts, request)),
  );
}
