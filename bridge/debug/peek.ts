import { rmSync } from 'node:fs';
import { counted, formatProgress } from '../base/format.ts';
import type { JobConf } from '../hadoop/conf/job-conf.ts';
import { MAX_CHUNK_BYTES } from '../records/collect/collector.ts';
import { dialectOf, partitionerSpecs } from '../records/dialect.ts';
import { LF } from '../records/format/bytes.ts';
import type { EntrySource } from '../records/format/entry.ts';
import { LineLayout } from '../records/format/layouts.ts';
import { Packer } from '../records/merge/packer.ts';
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
    let end = 0;
    while (end < chunk.length && this.lines < limit) {
      end = chunk.indexOf(LF, end) + 1 || chunk.length;
      if (chunk[end - 1] === LF) this.lines++;
    }
    this.isCut ||= end < chunk.length;
    if (end > 0) await this.#request.write(Buffer.from(chunk.subarray(0, end)));
  }
}

async function show(
  job: LocalJob,
  output: StoredOutput,
  maps: { job: string; count: number },
  request: PeekRequest,
): Promise<void> {
  const { conf } = job.spec;
  const { partition, key, limit, say } = request;
  const { shuffle, tags } = output;
  const reduces = request.reduce && !passesThrough(job.spec);
  const share = `${tags.length} of ${counted(maps.count, 'map')} (${formatProgress(maps.count > 0 ? tags.length / maps.count : 1)})`;
  say(
    request.reduce
      ? `Early result, from the output of ${share}. The reducer runs here, and nothing is saved.`
      : `The output of ${share}, sorted.`,
  );

  const every = (count: number): number[] => Array.from({ length: count }, (_, i) => i);
  const only = key === undefined ? undefined : bucketOfKey(key, conf, shuffle.buckets);
  const numbers =
    partition === undefined
      ? request.reduce && output.hasPartitions
        ? every(shuffle.reducers)
        : [undefined]
      : [partition];
  const head = new Head(request);
  const first =
    !request.reduce && key === undefined && limit > 0 && limit < MAX_LEADING_ENTRIES ? limit + 1 : undefined;
  for (const number of numbers) {
    const buckets = (number === undefined ? every(shuffle.buckets) : output.bucketsOf(number)).filter(
      (bucket) => bucket === (only ?? bucket),
    );
    await output.merge(buckets, { conf, folder: job.scratch, signal: job.signal, first }, async (merged) => {
      const entries = key === undefined ? merged : withKey(merged, key, conf);
      if (!reduces) {
        for (const block of new Packer(new LineLayout(dialectOf(conf, 1).reduceInputSeparator), MAX_CHUNK_BYTES).pack(
          entries,
        )) {
          await head.add(block);
          if (head.isCut) break;
        }
        return;
      }
      const input = job.spell(entries);
      if (input.size > 0)
        await job.run({ stage: 'reduce', attempt: attemptName(maps.job, false, number ?? 0), input }, (chunk) =>
          head.add(chunk),
        );
      rmSync(input.path);
    });
    if (head.isCut) return say(`These are the first ${counted(limit, 'line')}. --limit 0 prints all.`);
  }
  if (head.lines === 0)
    say(key === undefined ? 'There are no records.' : `There are no records for the key ${JSON.stringify(key)}.`);
}

/** Prints a running or kept job's map output, or what its reducer makes of that. */
export function peek({ saved, spec, settings }: OwnJob, request: PeekRequest): Promise<void> {
  return StoredOutput.with(saved, settings, (output) =>
    LocalJob.with(spec, request, (job) => show(job, output, { job: saved.job, count: saved.facts.maps }, request)),
  );
}
