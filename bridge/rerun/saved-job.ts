import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { extname, join } from 'node:path';
import * as z from 'zod/mini';
import { SecretKey } from '../base/encryption.ts';
import { BridgeError, hasCode } from '../base/errors.ts';
import { createExclusively, writeAtomically } from '../base/files.ts';
import { PRIVATE_FILE, PRIVATE_FOLDER } from '../config/home.ts';
import type { JobDescription } from '../diagnosis/description.ts';
import type { JobEnd } from '../hadoop/master.ts';
import type { JobFacts } from '../history/job-record.ts';
import type { ShippedFile } from '../job/job-spec.ts';
import type { Obstacle } from '../job/obstacle.ts';
import type { Diagnosis, JsonCounters } from '../job/outcome.ts';
import type { Kept, Shuffle } from '../shuffle/messages.ts';
import type { Stamps } from './stamps.ts';

/** What a client notes of its own job, for `job rerun`, `peek` and `replay`. They run nothing that is not from here. */
export interface SavedJob {
  job: string;
  args: string[];
  cwd: string;
  facts: JobFacts;
  startedAt: number;
  description: JobDescription;
  files: ShippedFile[];
  /** Every property, as Hadoop resolved it. Of a job that succeeded and is not kept, only the output's. */
  conf: Record<string, string>;
  madeOutput: boolean;
  shuffle?: Shuffle;
  stamps?: Stamps;
  /** The jobs that ran it again. */
  reruns?: string[];
  /** Absent if the client did not see the end. `output` is what was in the folder then. */
  end?: {
    state: JobEnd;
    at: number;
    output?: Record<string, string>;
    counters?: JsonCounters;
    failure?: Diagnosis;
    failures: Diagnosis[];
  };
}

/** A small file of its own, since every job looks for those whose time is up. */
export interface KeptNote extends Omit<Kept, 'type'> {
  job: string;
  shuffle: Shuffle;
  /** As `storagePlaces` gives them. */
  places: string;
}

/** Who is starting a job again on stock, and then as which job. Its client and those who wait for it may all want to. */
export interface RestartNote {
  obstacle: Obstacle;
  host: string;
  pid: number;
  replacement?: string;
}

/** It only adds fields to 1, which is read too. */
const FORMAT = 2;
/** As an argument or a property of a job of format 1. Left so, it would have every use of the job refused. */
const FORMER_TIMEOUT = /(?<="(?:-D)?)mrbridge\.patience\.seconds(?=[="])/gi;
const anObject = z.object({});
/** What each kind of file cannot do without. */
const NEEDED: Record<string, z.ZodMiniType> = {
  '.json': z.object({ job: z.string(), args: z.array(z.string()), cwd: z.string(), facts: anObject, conf: anObject }),
  '.kept': z.object({ job: z.string(), shuffle: anObject }),
  '.restart': z.object({ obstacle: anObject }),
};
const DAY_MS = 86_400_000;

const encode = (content: object): string => JSON.stringify({ ...content, format: FORMAT });

/** One on another machine that shares the home cannot be looked at. */
function hasDied({ host, pid }: RestartNote): boolean {
  try {
    if (host === hostname()) process.kill(pid, 0);
    return false;
  } catch {
    return true;
  }
}

/** The jobs that this user has submitted from one home. Only they can read or write the folder. */
export class SavedJobs {
  readonly #folder: string;

  constructor(home: string) {
    this.#folder = join(home, 'saved-jobs');
  }

  save(saved: SavedJob): void {
    this.#write(`${saved.job}.json`, { ...saved, key: saved.shuffle?.key?.reveal() });
  }

  find(job: string): SavedJob | undefined {
    const stored = this.#read<SavedJob & { key?: string }>(`${job}.json`);
    if (!stored) return undefined;
    const { key, ...saved } = stored;
    if (key && saved.shuffle) saved.shuffle.key = new SecretKey(key);
    return saved;
  }

  get(job: string): SavedJob {
    const saved = this.find(job);
    if (saved) return saved;
    const next = 'Run this as the user who submitted it, on that machine and with the same MRBRIDGE_HOME.';
    throw new BridgeError('NOT_FOUND', `${job} is not one of your own jobs: ${this.#folder} does not have it. ${next}`);
  }

  noteKept(note: KeptNote): void {
    this.#write(`${note.job}.kept`, note);
  }

  dropKept(job: string): void {
    rmSync(join(this.#folder, `${job}.kept`), { force: true });
  }

  kept(): KeptNote[] {
    return readdirSync(this.#folder).flatMap((name) => (name.endsWith('.kept') && this.#read<KeptNote>(name)) || []);
  }

  restartOf(job: string): RestartNote | undefined {
    return this.#read<RestartNote>(`${job}.restart`);
  }

  /** Returns whether it falls to the caller. That holds for one at a time, and for none once the job is replaced. */
  claimRestart(job: string, obstacle: Obstacle): boolean {
    const file = this.#placeFor(`${job}.restart`);
    const earlier = this.restartOf(job);
    if (earlier && !earlier.replacement && hasDied(earlier)) rmSync(file, { force: true });
    return createExclusively(file, encode({ obstacle, host: hostname(), pid: process.pid }), PRIVATE_FILE);
  }

  noteReplacement(job: string, replacement: string): void {
    this.#write(`${job}.restart`, { ...this.restartOf(job), replacement });
  }

  /** For whoever has claimed it. A job that was not replaced may then be tried by another. */
  releaseRestart(job: string): void {
    const note = this.restartOf(job);
    if (note?.pid === process.pid && !note.replacement) rmSync(join(this.#folder, `${job}.restart`), { force: true });
  }

  prune(days: number): void {
    for (const name of readdirSync(this.#folder)) {
      const file = join(this.#folder, name);
      if (/\.(json|restart)$/.test(name) && Date.now() - statSync(file).mtimeMs > days * DAY_MS)
        rmSync(file, { force: true });
    }
  }

  #write(name: string, content: object): void {
    writeAtomically(this.#placeFor(name), encode(content), PRIVATE_FILE);
  }

  #placeFor(name: string): string {
    mkdirSync(this.#folder, { recursive: true, mode: PRIVATE_FOLDER });
    this.#assertOwn(this.#folder);
    return join(this.#folder, name);
  }

  #read<T>(name: string): T | undefined {
    const file = join(this.#folder, name);
    try {
      for (const path of [this.#folder, file]) this.#assertOwn(path);
      const text = readFileSync(file, 'utf8').replaceAll(FORMER_TIMEOUT, 'mrbridge.retry.timeout.seconds');
      const { format, ...content } = JSON.parse(text) ?? {};
      if (format > FORMAT)
        throw new BridgeError('UNSUPPORTED', `${file} has format ${format}, not ${FORMAT}. Upgrade mrbridge.`);
      if (NEEDED[extname(name)].safeParse(content).success) return content;
    } catch (error) {
      if (hasCode(error, 'ENOENT')) return undefined;
      if (!(error instanceof SyntaxError)) throw error;
    }
    throw new BridgeError('BAD_FORMAT', `${file} is damaged. Remove it, and submit the job anew.`);
  }

  #assertOwn(path: string): void {
    const { uid, mode } = statSync(path);
    if (uid === process.getuid?.() && (mode & 0o022) === 0) return;
    const next = 'Use an MRBRIDGE_HOME of your own.';
    throw new BridgeError('REFUSED', `${path} belongs to another user, or others may write to it. ${next}`);
  }
}

/** Undefined for another user's job too. */
export function findSaved(home: string, job: string): SavedJob | undefined {
  try {
    return new SavedJobs(home).find(job);
  } catch (error) {
    if (hasCode(error, 'REFUSED', 'EACCES')) return undefined;
    throw error;
  }
}

/** The job that has taken this one's place on stock. That is known only of the user's own. */
export function replacementOf(home: string, job: string): string | undefined {
  return findSaved(home, job) && new SavedJobs(home).restartOf(job)?.replacement;
}
