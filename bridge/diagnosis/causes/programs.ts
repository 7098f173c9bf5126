// What goes wrong with a streaming job's programs.

import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { cachedFilesOf, shellOperatorIn } from '../../job/job-spec.ts';
import { type Case, type Cause, isStreaming, type Rule } from './evidence.ts';

const ENOENT = 2;
const EACCES = 13;
const LIBRARY = /\/lib(64)?\/python[\d.]+\/|^</;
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
  for (const { uri, name, isArchive } of cachedFilesOf(c.spec)) {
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

function noMapper({ details }: Case): Cause | undefined {
  if (!/Type mismatch in key from map.*LongWritable/.test(details)) return undefined;
  return { cause: 'The map wrote byte offsets as its keys, where text is needed.', nextStep: 'Use -mapper cat.' };
}

const RULES: Rule[] = [
  ...[carriageReturns, missingInterpreter, notExecutable, notInArchive, dataNotShipped, pythonTraceback],
  ...[shellWithoutShell, notShipped, grepFoundNothing, earlyExit, noMapper],
];

/** Their next steps name Streaming's options, which no other job has. */
export function programRules({ command, spec, details }: Case): Rule[] {
  return command !== undefined || isStreaming(spec) || details.includes('org.apache.hadoop.streaming.') ? RULES : [];
}
