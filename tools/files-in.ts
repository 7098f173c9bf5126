import { readdirSync } from 'node:fs';
import { join } from 'node:path';

/** At any depth, in a fixed order. */
export function filesIn(folder: string, ending: string): string[] {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith(ending));
  return names.sort().map((name) => join(folder, name));
}
