import { stripVTControlCharacters } from 'node:util';

/** Job names, keys and stderr come from users' programs, and must not be able to steer the terminal. */
export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');
}

export function say(line: string): void {
  process.stderr.write(`${plain(line)}\n`);
}

export function print(text: string): void {
  process.stdout.write(`${plain(text)}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

export function table(rows: (string | number)[][]): string {
  const cells = rows.map((row) => row.map((cell) => String(cell).replace(/\s/g, ' ')));
  const widths = cells[0].map((_, column) => Math.max(...cells.map((row) => row[column].length)));
  return cells
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column]))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

/** Aborts at the first Ctrl-C or SIGTERM, with the signal's name as its reason. A second one ends the process. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM'] as const) process.once(name, () => controller.abort(name));
  // Node forgets that nohup has had it ignore this. What nohup leaves is no terminal.
  if (!process.stdout.isTTY && !process.stderr.isTTY) process.on('SIGHUP', () => {});
  return controller.signal;
}
