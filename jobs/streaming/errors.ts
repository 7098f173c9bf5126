import type { Split } from './stage.ts';

const EXCERPT_LENGTH = 80;

/** A fault that the user can fix, reported by its message alone. */
export class InputError extends Error {}

/** A fault in one line. Whoever knows which file the line came from turns it into an `InputError` with `locate`. */
export class LineError extends Error {
  readonly #line: string;
  readonly #lineNumber: number;

  constructor(line: string, lineNumber: number, problemAndFix: string) {
    super(problemAndFix);
    this.#line = line;
    this.#lineNumber = lineNumber;
  }

  locate({ file, start }: Pick<Split, 'file' | 'start'>): InputError {
    // A task cannot know how many lines precede its split, so the excerpt is what the user searches for.
    const source = start === 0 ? file : `the split at byte ${start} of ${file}`;
    const excerpt = JSON.stringify(this.#line.slice(0, EXCERPT_LENGTH));
    return new InputError(`Line ${this.#lineNumber} of ${source}, ${excerpt}: ${this.message}`, { cause: this });
  }
}
