import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';

export function findOnPath(program: string, path: string = process.env.PATH ?? ''): string | undefined {
  return path
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find((file) => {
      try {
        accessSync(file, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

/** The JVM takes its file-name encoding from the locale, so a JVM in the C locale cannot open `données`. */
export function utf8Environment(): NodeJS.ProcessEnv {
  const { LC_ALL, LC_CTYPE, LANG, ...rest } = process.env;
  return /utf-?8/i.test(LC_ALL || LC_CTYPE || LANG || '') ? process.env : { ...rest, LANG: 'C.UTF-8' };
}
