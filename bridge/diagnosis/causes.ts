import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { cachedFilesOf, type JobSpec, shellOperatorIn, wordsOf } from '../job/job-spec.ts';
import type { Diagnosis } from '../job/outcome.ts';
import { FETCH_FAILURES, markedFailureIn, OVER_MEMORY } from './obstacles.ts';

/** What is known of one failed attempt. */
export interface Evidence {
  spec: Pick<JobSpec, 'files' | 'cwd'> & Partial<Pick<JobSpec, 'conf'>>;
  role: 'Mapper' | 'Combiner' | 'Reducer';
  command?: string;
  input?: string;
  stderr: string;
  details: string;
}

type Cause = Pick<Diagnosis, 'cause' | 'nextStep'>;

/** The evidence, with what every rule wants worked out. */
interface Case extends Evidence {
  /** Such as `Mapper "clean.py"`. */
  who: string;
  words: string[];
  exitStatus?: number;
  /** The errno with which the program could not be started. */
  startError?: number;
}

const ENOENT = 2;
const EACCES = 13;
const KILLED = 137;
const LIBRARY = /\/lib(64)?\/python[\d.]+\/|^</;
const PLATFORM = /^(javax?|jdk|sun|com\.sun|com\.google|org\.mrbridge|org\.apache(?!\.hadoop\.examples))\./;
const MISSING = /No such file|can(no|')t open|not found|Cannot find module/i;

export function headOf(path: string): string {
  try {
    const descriptor = openSync(path, 'r');
    const bytes = Buffer.alloc(4096);
    try {
      return bytes.toString('latin1', 0, readSync(descriptor, bytes));
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return ''; // A folder, or gone since.
  }
}

/** The start of the client's copy of a shipped file. */
function shippedHead({ spec }: Case, word: string): string | undefined {
  const file = spec.files.find(({ name }) => name === word.replace(/^\.\//, ''));
  return file && (file.head ?? headOf(file.path));
}

function bridgeFailure({ details }: Case): Cause | undefined {
  const marked = markedFailureIn(details);
  if (!marked) return undefined;
  const { code, fields, message } = marked;
  if (code === 'BUG')
    return {
      cause: `The shuffle agent crashed: ${message}`,
      nextStep: 'Please report this, with the output of -verbose.',
    };
  if (code === 'AGENT_DIED') {
    const nextStep =
      fields.status === KILLED
        ? 'It was killed, most likely for want of memory. Lower mrbridge.map.buffer.mb and mrbridge.reduce.buffer.mb.'
        : 'Run "mrbridge doctor" to check that the workers have Node 20.15, 22.2 or later.';
    return { cause: message, nextStep };
  }
  return diagnosisOfMessage(message);
}

/** Each of the bridge's own messages ends with its next step. */
export function diagnosisOfMessage(message: string): Cause {
  const [, cause = message, nextStep = 'Run "mrbridge doctor".'] = /^(.*\.) ([A-Z].*)$/.exec(message) ?? [];
  return { cause, nextStep };
}

function lostOutput({ details }: Case): Cause | undefined {
  if (!FETCH_FAILURES.test(details)) return undefined;
  return {
    cause: 'The map had succeeded, but reducers could not read its output.',
    nextStep: 'If that happens often, check the disks and the retention of Kafka and HDFS.',
  };
}

function notSetUp({ details }: Case): Cause | undefined {
  const reason = /^Error initializing attempt_\w+:\n(?:\w+\.)*(.+)/m.exec(details)?.[1];
  if (reason === undefined) return undefined;
  return {
    cause: `The worker could not set the task up: ${reason}`,
    nextStep:
      "Check the job's shipped files and archives, and the room and permissions in the worker's mapred.local.dir.",
  };
}

/** In the words of Hadoop 1, 2 and 3. */
const TIMED_OUT =
  /failed to report status for (\d+) seconds|Timed out after (\d+) secs|task timeout set: (\d+)s, taskTimedOut: true/;

function timeout({ details, who }: Case): Cause | undefined {
  const seconds = TIMED_OUT.exec(details)?.slice(1).find(Boolean);
  if (!seconds) return undefined;
  return {
    cause: `${who} timed out: it read, wrote and reported nothing for ${seconds} seconds.`,
    nextStep: 'Have it print "reporter:status:working" to stderr now and then, or raise mapred.task.timeout.',
  };
}

function tooManyCounters({ details, who }: Case): Cause | undefined {
  if (!/Exceeded limits on number of counters|Too many counter|Counters Exceeded limit/i.test(details))
    return undefined;
  return {
    cause: `${who} created too many counters; a job may have 120 by default, Hadoop's own included.`,
    nextStep: 'Use a few fixed counter names, and write per-key counts as ordinary output.',
  };
}

function brokenArchive({ details, input }: Case): Cause | undefined {
  const unreadable =
    /EOFException|Unexpected end|not a gzip file|Not in GZIP format|ZipException|incorrect (header|data)|stream is not BZip2/i;
  if (!input || !/\.(gz|bz2|deflate)$/.test(input) || !unreadable.test(details)) return undefined;
  return {
    cause: `The input ${input} is empty, cut short or not really compressed.`,
    nextStep: 'Test it with "gzip -t", then upload it again or take it out of the input.',
  };
}

function outOfMemory({ details, stderr, exitStatus, who, command }: Case): Cause | undefined {
  if (/OutOfMemoryError|Java heap space/.test(details)) {
    if (!command) return { cause: `${who} ran out of memory.`, nextStep: 'Raise -Xmx in mapred.child.java.opts.' };
    return {
      cause: "The task's JVM ran out of memory, most likely on a very long line.",
      nextStep: 'Raise -Xmx in mapred.child.java.opts, or skip such lines with mapred.linerecordreader.maxlength.',
    };
  }
  const complained = /MemoryError|out of memory|std::bad_alloc|Cannot allocate memory/i.test(stderr);
  if (exitStatus !== KILLED && !complained && !OVER_MEMORY.test(details)) return undefined;
  return {
    cause: complained ? `${who} ran out of memory.` : `${who} was killed, most likely for running out of memory.`,
    nextStep: 'Have it hold less at once, or give the workers more memory or fewer slots.',
  };
}

function carriageReturns(c: Case): Cause | undefined {
  const [program = '', script = ''] = c.words;
  const shebang = /^#![^\n]*\r\n/.test(shippedHead(c, program) ?? '');
  const shellScript = /^(ba|da|z|k)?sh$/.test(basename(program)) && shippedHead(c, script)?.includes('\r\n');
  if (!shebang && !shellScript && !/\\r['’]/.test(c.stderr)) return undefined;
  return {
    cause: `${c.who} could not run: its lines end in a carriage return (CRLF, from Windows).`,
    nextStep: `Save ${shellScript ? script : program} with Unix line ends, for instance with dos2unix.`,
  };
}

function missingInterpreter(c: Case): Cause | undefined {
  const viaEnv = /env: ['‘]?([^'’:]+)['’]?: No such file/.exec(c.stderr)?.[1];
  const shebang = c.startError === ENOENT ? /^#!\s*(\S+)/.exec(shippedHead(c, c.words[0]) ?? '')?.[1] : undefined;
  const interpreter = viaEnv ?? shebang;
  if (!interpreter) return undefined;
  return {
    cause: `${c.who} could not start: its interpreter "${interpreter}" is not installed on the worker.`,
    nextStep: "Install it on every worker, or name one that is there in the script's #! line.",
  };
}

/** An archive is unpacked under one name, with all of its own folders. */
function notInArchive(c: Case): Cause | undefined {
  const absent = c.startError === ENOENT ? c.words.slice(0, 1) : c.words.filter((word) => isSaidMissing(c, word));
  for (const { uri, name, isArchive } of c.spec.conf ? cachedFilesOf({ conf: c.spec.conf }) : []) {
    const word = isArchive && absent.find((each) => each.replace(/^\.\//, '').startsWith(`${name}/`));
    if (!word) continue;
    return {
      cause: `${c.who} could not find "${word}": the archive ${basename(uri)} does not have it at that path, or it is a link to something that the worker lacks.`,
      nextStep: `List the archive. If all of it is in one top folder, put that folder's name after ${name}/.`,
    };
  }
  return undefined;
}

function isSaidMissing({ stderr }: Case, word: string): boolean {
  return stderr.split('\n').some((line) => line.includes(word) && MISSING.test(line));
}

/** A file that the program opens by itself, such as a lookup table. */
function dataNotShipped({ spec, stderr, who, words }: Case): Cause | undefined {
  const line = stderr.split('\n').findLast((each) => /No such file or directory/i.test(each)) ?? '';
  const named =
    /directory(?:: |, open | @ \w+ - )['"]?([^'"\s]+)/.exec(line) ??
    /([^\s'"‘:]+)['"’]?(?:: | \()No such file/.exec(line);
  const name = named?.[1].replace(/^\.\//, '');
  if (!name || name.startsWith('/') || spec.files.some((file) => file.name === name.split('/')[0])) return undefined;
  // Other rules know more of a word in the command.
  if (words.includes(name) && !stderr.includes('Traceback')) return undefined;
  const inFolder = name.includes('/') && spec.files.some((file) => file.name === basename(name));
  if (inFolder) {
    return {
      cause: `${who} could not open "${name}": a shipped file loses its folders.`,
      nextStep: `Open it as "${basename(name)}".`,
    };
  }
  return {
    cause: `${who} could not open "${name}", which was not shipped with the job.`,
    nextStep: `Add ${name.split('/')[0]} to -files.`,
  };
}

function noPartitionFile({ details }: Case): Cause | undefined {
  if (!/Can't read partitions file|Wrong number of partitions in keyset|Split points are out of order/.test(details))
    return undefined;
  return {
    cause:
      'TotalOrderPartitioner needs a partition file with one key fewer than there are reducers, in order, and could not read one.',
    nextStep:
      'Name a sequence file of such keys in total.order.partitioner.path, or on Hadoop 2 in mapreduce.totalorderpartitioner.path.',
  };
}

function notShipped(c: Case): Cause | undefined {
  const word =
    c.startError === ENOENT
      ? c.words[0]
      : c.words.slice(1).find((arg) => /^[\w./-]+\.\w+$/.test(arg) && isSaidMissing(c, arg));
  if (word === undefined) return undefined;
  const shipped = c.spec.files.find(({ name }) => name === basename(word));
  if (shipped && shipped.name !== word) {
    return {
      cause: `${c.who} could not find "${word}": a shipped file loses its folders.`,
      nextStep: `Call it "${shipped.name}" in the command.`,
    };
  }
  if (c.startError === ENOENT && !/[./]/.test(word) && !existsSync(resolve(c.spec.cwd, word))) {
    return {
      cause: `${c.who} could not start: the program "${word}" is not installed on the worker, and was not shipped.`,
      nextStep: 'Check its spelling, then install it on every worker or ship it with -file.',
    };
  }
  return { cause: `${c.who} could not start: "${word}" was not shipped with the job.`, nextStep: `Add -file ${word}.` };
}

function notExecutable({ startError, exitStatus, stderr, who }: Case): Cause | undefined {
  if (startError !== EACCES && !(exitStatus === 126 && /Permission denied/.test(stderr))) return undefined;
  return {
    cause: `${who} could not start: a file that it runs has no execute permission.`,
    nextStep: 'Run chmod +x on it, or name its interpreter in the command, as in "python3 script.py".',
  };
}

function pythonTraceback({ spec, stderr, who }: Case): Cause | undefined {
  const places = [...stderr.matchAll(/^ {2}File "([^"]+)", line (\d+)/gm)];
  const last = places.at(-1);
  const exception = last && /^[A-Za-z_][\w.]*(: .*)?$/m.exec(stderr.slice(last.index))?.[0];
  if (!last || !exception) return undefined;
  // The last frame is often in a library, which is not where the user can mend it.
  const own = places.findLast(
    ([, path]) => spec.files.some(({ name }) => name === basename(path)) && !LIBRARY.test(path),
  );
  const [, file, line] = own ?? places.findLast(([, path]) => !LIBRARY.test(path)) ?? last;
  return {
    cause: `${who} ended with a Python error at ${basename(file)}, line ${line}: ${exception}`,
    nextStep: 'Mend the program, or the record that it failed on.',
  };
}

function shellWithoutShell({ command = '', who }: Case): Cause | undefined {
  const operator = shellOperatorIn(command);
  if (operator === undefined) return undefined;
  return {
    cause: `${who} was given "${operator}" as a plain argument, since Streaming runs commands with no shell.`,
    nextStep: "Wrap the command in sh -c '…', or put it in a script.",
  };
}

function grepFoundNothing({ command = '', exitStatus, stderr, who }: Case): Cause | undefined {
  if (exitStatus !== 1 || stderr !== '' || !/\b[ef]?grep\b/.test(command)) return undefined;
  return {
    cause: `${who} ended with exit status 1, which is how grep says that no line matched.`,
    nextStep: 'Add -D stream.non.zero.exit.is.failure=false.',
  };
}

function earlyExit({ details, exitStatus, who }: Case): Cause | undefined {
  // Hadoop 1 describes a broken pipe with the last line of output, and throws if it has read none yet.
  const isBroken = /Broken pipe|Stream closed|log:null|OutputReader\.getLastOutput/.test(details);
  if (exitStatus !== undefined || !isBroken) return undefined;
  return {
    cause: `${who} exited before it had read all of its input, which left Hadoop with a broken pipe.`,
    nextStep: "Have it read to the end, as in sh -c 'head -n 10; cat >/dev/null'.",
  };
}

function noMapper({ details, spec }: Case): Cause | undefined {
  // Only a streaming job has a stream.* property.
  if (spec.conf && ![...spec.conf.properties.keys()].some((name) => name.startsWith('stream.'))) return undefined;
  if (!/Type mismatch in key from map.*LongWritable/.test(details)) return undefined;
  return { cause: 'The map wrote byte offsets as its keys, where text is needed.', nextStep: 'Use -mapper cat.' };
}

/** The deepest exception that came through the job's own code, and the line of that. */
function javaException({ details, who }: Case): Cause | undefined {
  for (const trace of details.split(/^Caused by: /m).reverse()) {
    const frames = [...trace.matchAll(/^\s+at (?:\S+\/)?(\S+)\((\w+\.\w+):(\d+)\)/gm)];
    const [, , file, line] = frames.find(([, method]) => !PLATFORM.test(method)) ?? [];
    const exception = /(?:\w+\.)+(\w+(?:Exception|Error)\b.*)/.exec(trace)?.[1];
    if (!file || !exception) continue;
    return {
      cause: `${who} ended with a Java exception at ${file}, line ${line}: ${exception}`,
      nextStep: 'Mend the class, or the record that it failed on.',
    };
  }
  return undefined;
}

function anythingElse({ exitStatus, details, who }: Case): Cause {
  if (exitStatus !== undefined) {
    return {
      cause: `${who} ended with exit status ${exitStatus}.`,
      nextStep: 'Mend the program, or the record that it failed on.',
    };
  }
  if (details.trim() === '') {
    return {
      cause: "The task failed, and neither the master nor the task's own log says why.",
      nextStep: "Look for the attempt's name in the log of the TaskTracker or NodeManager on that host.",
    };
  }
  const deepest = [...details.matchAll(/^Caused by: (.+)/gm)].at(-1)?.[1] ?? details.trim().split('\n')[0];
  return {
    cause: `The task failed: ${deepest.replace(/^(Error: )?(\w+\.)+/, '')}`,
    nextStep: "Run the job with -verbose to see Hadoop's full account.",
  };
}

/** The more particular a rule, the earlier it comes. */
const RULES = [
  ...[bridgeFailure, lostOutput, notSetUp, timeout, tooManyCounters, brokenArchive, outOfMemory, carriageReturns],
  ...[missingInterpreter, notExecutable, notInArchive, dataNotShipped, pythonTraceback, shellWithoutShell, notShipped],
  ...[grepFoundNothing, earlyExit, noMapper, noPartitionFile, javaException],
];

export function probableCause(evidence: Evidence): Cause {
  const number = (pattern: RegExp): number | undefined => Number(pattern.exec(evidence.details)?.[1]) || undefined;
  const facts: Case = {
    ...evidence,
    who: evidence.command ? `${evidence.role} "${evidence.command}"` : `The ${evidence.role.toLowerCase()}`,
    words: wordsOf(evidence.command ?? ''),
    exitStatus: number(/subprocess failed with code (\d+)/),
    startError: number(/Cannot run program .*?(?:error=|error: )(\d+)/),
  };
  for (const rule of RULES) {
    const cause = rule(facts);
    if (cause) return cause;
  }
  return anythingElse(facts);
}
