import { readFileSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** A file that a person has saved, in UTF-8 or in the encoding that its byte order mark names. */
export function readText(file: string): string {
  return legacyHookDecode(readFileSync(file));
}
