// The one place where secrets are taken out of what is shown or stored of a job.

import { crc32 } from 'node:zlib';
import type { JobConf } from '../hadoop/conf/job-conf.ts';
import { parseArguments, splitAssignment, valuesOf } from '../job/arguments.ts';
import type { Diagnosis } from '../job/outcome.ts';

/** A value's length and CRC-32. With them the daemon can mask a value that it is never told. */
export type Fingerprint = [length: number, checksum: number];

export interface MaskedJob {
  conf: JobConf;
  args?: string[];
  /** For a process that has only the job's description. */
  secrets?: Fingerprint[];
  /** The job has secrets, and this process has not been told what to mask. */
  hasUnknownSecrets?: boolean;
}

export const MAX_FINGERPRINTS = 500;
const MASK = '***';
/** A shorter value, such as the 1 in DEBUG=1, is masked only after its name: anywhere else it would take counts with it. */
const MIN_LENGTH = 4;

const SENSITIVE_LIST = 'hadoop.security.sensitive-config-keys';
const REDACTED_LIST = 'mapreduce.job.redacted-properties';
/** What Hadoop 3.3.5's own list covers, for releases that have a shorter one or none. */
const SENSITIVE =
  /(secret|password|credential|ssl\.keystore\.pass)$|fs\.s3a\..*(encryption\.key|secret\.key|session\.(key|token))|fs\.(azure\.account\.key|(azure|adl)\.oauth2|gs\.(encryption|proxy|auth))|oauth.*(secret|password|token)/;
/** Where -cmdenv ends up, with spaces between its variables. */
const STREAMING_ENVIRONMENT = 'stream.addenvironment';
/** The other ways to give a task variables: a list with commas or, from Hadoop 3.1, a property for each. */
const TASK_ENVIRONMENT =
  /^(?:mapred\.(?:map\.|reduce\.)?child|mapreduce\.(?:map|reduce)|yarn\.app\.mapreduce\.am)\.env(?:\.(.+))?$/;

/** No list names a secret that is typed into a command or an address, so these are masked on top, by their looks. */
const SECRET_NAME = String.raw`(?:pass(?:word|wd)?|pwd|secret|token|credential|(?:access|api|private)[._-]?key)[\w.-]{0,100}`;
const SECRET_OPTION = String.raw`--?(?:\w{1,30}-){0,3}(?:pass(?:word|wd)?|secret|token|(?:access|api|private|secret)[_-]?key)`;
const VALUE = String.raw`('[^']*'|"[^"]*"|[^\s'"]+)`;
const LOOKS_SECRET = new RegExp(`${SECRET_NAME}=${VALUE}|(?<![\\w-])${SECRET_OPTION} +${VALUE}`, 'gi');
const WHOLE_OPTION = new RegExp(`^${SECRET_OPTION}$`, 'i');
const URL_PASSWORD = /(?<=:\/\/[^/:@\s]{1,200}:)[^@\s]+(?=@)/g;

function patternOf(source: string): RegExp[] {
  try {
    // Java sets a flag inside the pattern.
    return [source.startsWith('(?i)') ? new RegExp(source.slice(4), 'i') : new RegExp(source)];
  } catch {
    // What it would have matched cannot be known, so it matches all.
    return [/^/];
  }
}

function sensitivityOf(conf: JobConf): (name: string) => boolean {
  const listed = (list: string): string[] =>
    conf.properties
      .get(list)
      ?.split(/\s*[,\n]\s*/)
      .map((each) => each.trim())
      .filter(Boolean) ?? [];
  const patterns = [SENSITIVE, ...listed(SENSITIVE_LIST).flatMap(patternOf)];
  const redacted = new Set(listed(REDACTED_LIST));
  return (name) => name !== SENSITIVE_LIST && (redacted.has(name) || patterns.some((pattern) => pattern.test(name)));
}

function variablesIn(name: string, value: string): string[] {
  if (name === STREAMING_ENVIRONMENT) return value.split(' ');
  const match = TASK_ENVIRONMENT.exec(name);
  if (!match) return [];
  return match[1] ? [`${match[1]}=${value}`] : value.split(',');
}

/** The text to mask for `name=value`, or for a word with no name. */
function secretIn(assignment: string): string[] {
  const value = assignment.includes('=') ? splitAssignment(assignment)[1] : assignment;
  if (value.length >= MIN_LENGTH) return [value];
  return value !== '' && assignment.includes('=') ? [assignment] : [];
}

function guessedIn(text: string): string[] {
  const values = [...text.matchAll(LOOKS_SECRET)].map((match) => (match[1] ?? match[2]).replace(/^['"]|['"]$/g, ''));
  return [...values, ...(text.match(URL_PASSWORD) ?? [])];
}

/** Of every variable that a job gives its tasks, every property that Hadoop's lists name, and what only looks secret. */
export function fingerprintsOf({ conf, args = [], secrets: known }: MaskedJob): Fingerprint[] {
  if (known) return known;
  const isSensitive = sensitivityOf(conf);
  const options = parseArguments(args);
  // A value that a later one has replaced is in the arguments alone.
  const given = valuesOf(options, 'D', 'jobconf').map(splitAssignment);
  const assignments = [...given, ...conf.properties].flatMap(([name, value]) =>
    isSensitive(name) ? [`${name}=${value}`] : variablesIn(name, value),
  );
  const guessed = args.flatMap((word, i) => (WHOLE_OPTION.test(args[i - 1] ?? '') ? [word] : guessedIn(word)));
  const secrets = [
    ...[...valuesOf(options, 'cmdenv'), ...assignments].flatMap(secretIn),
    ...guessed.filter(({ length }) => length >= MIN_LENGTH),
  ];
  return [...new Set(secrets)].map((secret) => [secret.length, crc32(secret)]);
}

/** For a path, which a variable may well repeat, and which is of no use with a part missing. */
export function maskPath(path: string): string {
  return path.replace(URL_PASSWORD, MASK);
}

/** Secrets that overlap or touch become one mask. */
export function mask(text: string, fingerprints: Fingerprint[]): string {
  const hidden = new Uint8Array(text.length);
  const checksums = new Map<number, Set<number>>();
  for (const [length, checksum] of fingerprints)
    checksums.set(length, (checksums.get(length) ?? new Set()).add(checksum));
  for (const [length, wanted] of checksums) {
    for (let at = 0; at + length <= text.length; at++)
      if (wanted.has(crc32(text.slice(at, at + length)))) hidden.fill(1, at, at + length);
  }
  let masked = '';
  for (let at = 0; at < text.length; at++) masked += hidden[at] ? (hidden[at - 1] ? '' : MASK) : text[at];
  return maskPath(masked);
}

/** For a command, or one of a job's arguments. */
export function maskCommand(text: string, fingerprints: Fingerprint[]): string {
  return mask(text, fingerprints).replace(LOOKS_SECRET, (whole, assigned?: string, following?: string) =>
    whole.slice(0, -(assigned ?? following ?? '').length).concat(MASK),
  );
}

/** A cause and a next step may quote the command or its stderr. */
export function maskDiagnosis(diagnosis: Diagnosis, fingerprints: Fingerprint[]): Diagnosis {
  const masked = { ...diagnosis };
  for (const field of ['cause', 'nextStep', 'lastKey', 'stderr', 'details'] as const) {
    const text = diagnosis[field];
    if (text) masked[field] = mask(text, fingerprints);
  }
  const { command, obstacle } = diagnosis;
  if (command) masked.command = maskCommand(command, fingerprints);
  if (obstacle && 'detail' in obstacle) masked.obstacle = { ...obstacle, detail: mask(obstacle.detail, fingerprints) };
  return masked;
}

/** All of a diagnosis that cannot quote a secret, for a process that does not know what to mask. */
export function withoutQuotes({
  attempt,
  member,
  host,
  command,
  input,
  split,
  line,
  record,
  combined,
  replay,
  obstacle,
}: Diagnosis): Diagnosis {
  return {
    cause: "A task failed. Its account may quote the job's secrets, and nobody who could mask them was following.",
    nextStep: `See "mrbridge job logs${attempt ? ` ${attempt}` : ''}".`,
    attempt,
    member,
    host,
    command,
    input,
    split,
    line,
    record,
    combined,
    replay,
    obstacle: obstacle && 'detail' in obstacle ? { ...obstacle, detail: obstacle.code } : obstacle,
  };
}
