/** Whole output lines, each ending in a line feed. One string may hold several. */
export type Output = Iterable<string>;

export const NO_OUTPUT: Output = [];

/**
 * A mapper, combiner or reducer. Output is pulled, not pushed, so a stage that makes millions of records from one
 * line still waits for a slow reader.
 */
export interface Stage {
  /** UTF-8 unless set. `latin1` maps each byte to itself, for input that has no one encoding. */
  readonly encoding?: 'latin1';
  read(line: string, lineNumber: number): Output;
  finish?(): Output;
}

/** The part of a file that a map task reads. */
export interface Split {
  file: string;
  /** Byte offset in the file. */
  start: number;
  /** No other map task reads any of the input. */
  isWholeInput: boolean;
}

export function splitFrom(environment: NodeJS.ProcessEnv): Split {
  return {
    file: environment.map_input_file ?? 'standard input',
    start: Number(environment.map_input_start ?? 0),
    isWholeInput: Number(environment.mapred_map_tasks ?? 1) === 1,
  };
}
