import { counted } from '../base/format.ts';
import { KIB } from '../base/units.ts';
import { LF } from '../records/format/bytes.ts';
import { countLineEnds } from './line-file.ts';

const ROW_CHARACTERS = 200;
const HELD_BYTES_PER_ROW = 16 * KIB;

/** Counts the lines of one stage, and keeps the first few to show. */
export class Rows {
  count = 0;
  readonly #shown: number;
  readonly #held: Buffer[] = [];
  #heldBytes = 0;
  #midLine = false;

  constructor(shown: number) {
    this.#shown = shown;
  }

  add(chunk: Buffer): void {
    if (chunk.length === 0) return;
    if (this.count < this.#shown && this.#heldBytes < this.#shown * HELD_BYTES_PER_ROW) {
      this.#held.push(Buffer.from(chunk));
      this.#heldBytes += chunk.length;
    }
    this.count += countLineEnds(chunk);
    this.#midLine = chunk.at(-1) !== LF;
  }

  /** At the end of one program's output, where a last line without a line end is a record too. */
  endLine(): void {
    if (this.#midLine) this.add(Buffer.of(LF));
  }

  text(title: string): string {
    const rows = Buffer.concat(this.#held).toString().split(/\r?\n/).slice(0, Math.min(this.count, this.#shown));
    const cut = rows.map((row) => (row.length > ROW_CHARACTERS ? `${row.slice(0, ROW_CHARACTERS)}…` : row));
    return [`== ${title}: ${counted(this.count, 'record')}`, ...cut, ...(this.count > cut.length ? ['…'] : [])].join(
      '\n',
    );
  }
}
