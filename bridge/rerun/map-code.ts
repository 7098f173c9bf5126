// What a job's maps may run, and so which of its files and properties they may read. Only text can be examined.

import { readdirSync, readFileSync, statSync } from 'node:fs';
import { isAbsolute, join, parse } from 'node:path';
import { MIB } from '../base/units.ts';

export interface Source {
  /** What the user knows it as. */
  label: string;
  /** Undefined if it cannot be examined. */
  text: string | undefined;
  /** Data names files, but does not look for them. */
  kind: 'shell' | 'code' | 'data';
}

const MAX_READ_BYTES = 4 * MIB;
const DATA_FILE = /\.(txt|[ct]sv|json|xml|log)$/i;
const SHELL_FILE = /\.(ba|k|z)?sh$/i;
const USES_SHELL = /^#!.*sh\b|\b(system|popen|subprocess|child_process|shell_exec)\b/;
/** Not the lines that begin alike and bring in another file. */
const COMMENT_LINE = /^[ \t]*(#(?!!|\s*include\b)|\/\/\s).*/gm;
/** Ways to come upon a file without spelling its name. */
const LOOKS_FOR_FILES = [
  /\b([ir]?glob|listdir|scandir|iterdir|readdir\w*|opendir|os\.walk|list\.files|Dir)\b/,
  /\b(importlib|__import__|pkgutil|runpy|execfile)\b|(?<![.\w])(eval|exec)\s*\(|\b(require|import)\(\s*[^\s'"]/,
  /\b(tmpfiles|mapred(uce)?[._](job[._])?cache[._]|stream[._]reduce[._]streamprocessor)/,
];
const SHELL_LOOKS_FOR_FILES = /\b(ls|find|eval)\b|(^|[\s;&|])(source|\.)\s+\S*[$`]/;

function fileSource(label: string, path: string): Source {
  const status = statSync(path);
  const content = status.isFile() && status.size <= MAX_READ_BYTES ? readFileSync(path, 'latin1') : undefined;
  if (content === undefined || content.includes('\0')) return { label, text: undefined, kind: 'code' };
  if (DATA_FILE.test(label)) return { label, text: content, kind: 'data' };
  const text = content.replace(COMMENT_LINE, '');
  return { label, text, kind: SHELL_FILE.test(label) || USES_SHELL.test(text) ? 'shell' : 'code' };
}

/** Of a file or folder that tasks know as `name`. It has no `path` if it is not on this machine, or is an archive. */
export function sourcesIn(name: string, path: string | undefined): Source[] {
  if (path === undefined) return [{ label: name, text: undefined, kind: 'code' }];
  if (statSync(path).isDirectory())
    return readdirSync(path).flatMap((entry) => sourcesIn(`${name}/${entry}`, join(path, entry)));
  const source = fileSource(name, path);
  // Such as /usr/bin/python3, which is as much the workers' own as a program on their PATH.
  return source.text === undefined && isAbsolute(name) && /\/s?bin\//.test(name) ? [] : [source];
}

function escaped(text: string): string {
  return text.replace(/\W/g, '\\$&');
}

function hasWildcardFor({ text = '', kind }: Source, file: string): boolean {
  // Outside a shell, a star by itself multiplies.
  const patterns = text
    .split(/[^\w.*?-]+/)
    .filter((word) => /[*?]/.test(word) && (kind === 'shell' || /\w/.test(word)));
  return patterns.some((pattern) => {
    const parts = pattern.split(/\*+/).map((part) => escaped(part).replaceAll('\\?', '.'));
    return new RegExp(`^${parts.join('.*')}$`).test(file);
  });
}

/** Why `source` may lead a map to a shipped file; undefined if it does not. */
export function wayToFile(source: Source, file: string): string | undefined {
  const { label, text, kind } = source;
  if (text === undefined) return `${label} cannot be examined`;
  // A module goes by its file's name less the ending, in every language's own syntax.
  const stem = parse(file).name;
  if (new RegExp(`(?<!\\w)(-m)?${escaped(stem)}(?!\\w)`).test(text)) return `${label} has the word "${stem}"`;
  if (kind === 'data') return undefined;
  const looks =
    LOOKS_FOR_FILES.some((pattern) => pattern.test(text)) ||
    (kind === 'shell' && SHELL_LOOKS_FOR_FILES.test(text)) ||
    hasWildcardFor(source, file);
  return looks ? `${label} may look for files` : undefined;
}

/** Why one of `sources` may read a property, by any of its names or as a variable; undefined if none does. */
export function wayToProperty(sources: Source[], names: string[]): string | undefined {
  for (const { label, text } of sources) {
    if (text === undefined) return `${label} cannot be examined`;
    const named = names.find((name) => text.includes(name) || text.includes(name.replace(/\W/g, '_')));
    if (named) return `${label} names ${named}`;
  }
  return undefined;
}
