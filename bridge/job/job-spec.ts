import { basename, resolve } from 'node:path';
import { unescape as unescapeUri } from 'node:querystring';
import { fileURLToPath } from 'node:url';
import type { ClientMessage } from '../hadoop/client/protocol.ts';
import { JobConf } from '../hadoop/conf/job-conf.ts';
import type { Release } from '../hadoop/versions.ts';
import { shippedName } from './arguments.ts';

export interface ShippedFile {
  /** On the client. */
  path: string;
  /** In the task's working directory. */
  name: string;
  /** Whether it was given with -file, and so rides in the job's jar. */
  inJar: boolean;
  /** Its first line, for a process that cannot read the client's files. */
  head?: string;
}

/** Whatever else the distributed cache brings: an archive, a jar, or a file that is not the client's. */
export interface CachedFile {
  uri: string;
  /** In the task's working directory. */
  name: string;
  isArchive: boolean;
}

/** A job as Hadoop has parsed it, before it is submitted. */
export interface JobSpec {
  args: string[];
  cwd: string;
  conf: JobConf;
  profile: Release;
  /** What the bridge needs and this Hadoop does not have. */
  missingApi?: string;
  output: string;
  /** Whether it is for another cluster than the one that mrbridge is attached to. */
  otherCluster?: boolean;
  /** Whether its client has delegation tokens and no ticket, and so can reach neither WebHDFS nor the master's pages. */
  tokensOnly?: boolean;
  /** Whether Hadoop would run its tasks inside the ApplicationMaster. */
  uber?: boolean;
  /** The properties that the client's files let no job change. */
  finals?: string[];
  files: ShippedFile[];
  /** For a job that comes through the hook. Its `args` are then a jar or a main class, and what follows that. */
  driver?: { user: string; plainCommit: boolean; inputBytes: number };
}

export type Stage = 'map' | 'combine' | 'reduce';

/** Whether nothing but Hadoop's client can ask the job's master about it. */
export function isOnlyThroughClient({ otherCluster, tokensOnly }: JobSpec): boolean {
  return Boolean(otherCluster || tokensOnly);
}

function cachedFile(uri: string): ShippedFile[] {
  if (!uri.startsWith('file:') || !URL.canParse(uri)) return [];
  const url = new URL(uri);
  const path = fileURLToPath(url);
  return [{ path, name: decodeURIComponent(url.hash.slice(1)) || basename(path), inJar: false }];
}

export function cachedFilesOf({ conf }: Pick<JobSpec, 'conf'>): CachedFile[] {
  const listed = (isArchive: boolean, ...properties: string[]): CachedFile[] =>
    [...new Set(properties.flatMap((name) => conf.get(name)?.split(',') ?? []))].map((uri) => ({
      uri: uri.replace(/#.*/s, ''),
      name: unescapeUri(shippedName(uri)),
      isArchive,
    }));
  return [
    ...listed(false, 'tmpfiles').filter(({ uri }) => !uri.startsWith('file:')),
    ...listed(false, 'tmpjars', 'mapred.cache.files'),
    ...listed(true, 'tmparchives', 'mapred.cache.archives'),
  ];
}

export function jobSpecOf(parsed: ClientMessage<'parsed'>, args: string[], cwd: string, profile: Release): JobSpec {
  const conf = new JobConf(Object.entries(parsed.conf), profile.family);
  const inJar = Object.values(parsed.file).map((path) => ({
    path: resolve(cwd, path),
    name: basename(path),
    inJar: true,
  }));
  const cached = (conf.get('tmpfiles') ?? '').split(',').flatMap(cachedFile);
  return {
    args,
    cwd,
    conf,
    profile,
    output: parsed.output ?? '',
    missingApi: parsed.missingApi,
    uber: parsed.uber,
    finals: parsed.finals?.split(' '),
    files: [...inJar, ...cached],
    driver:
      parsed.user === undefined
        ? undefined
        : { user: parsed.user, plainCommit: parsed.plainCommit, inputBytes: parsed.inputBytes },
  };
}

/** The command line of a stage; undefined if it is a Java class or absent. */
export function commandOf({ conf }: Pick<JobSpec, 'conf'>, stage: Stage): string | undefined {
  const encoded = conf.get(`stream.${stage}.streamprocessor`);
  return encoded === undefined ? undefined : (new URLSearchParams(`command=${encoded}`).get('command') ?? undefined);
}

/** Streaming's own way with a command: spaces separate words, and a quote both groups and ends one. */
export function wordsOf(command: string): string[] {
  return [...command.matchAll(/'([^']*)'?|"([^"]*)"?|([^ '"]+)/g)]
    .map((match) => match[1] ?? match[2] ?? match[3])
    .filter(Boolean);
}

const SHELL_OPERATOR = /^(\|{1,2}|&&|;|<|\d?>{1,2}.*)$/;

/** The first word of a command that only a shell would understand. */
export function shellOperatorIn(command: string): string | undefined {
  const words = wordsOf(command.replace(/'[^']*'|"[^"]*"/g, ' _ '));
  const takesPatterns = /^(e?grep|awk|sed|tr|cut)\b/.test(command);
  return words.find((word, i) => {
    // As in "cut -d |" and "tr | ,".
    if (/^(-[dtF]|tr)$/.test(words[i - 1] ?? '') || (words[0] === 'tr' && i === words.length - 1)) return false;
    return SHELL_OPERATOR.test(word) || (word.includes('|') && !takesPatterns && !word.startsWith('-'));
  });
}
