import { LineError } from './errors.ts';
import { NO_OUTPUT, type Output, type Stage } from './stage.ts';

/** Folds one key's values. Hadoop delivers them in no defined order, so `finish` must not depend on it. */
export interface Group {
  add(value: string): void;
  finish(): Output;
}

/** A stage that opens one group for each run of lines with the same key. */
export function reducer(openGroup: (key: string) => Group): Stage {
  let currentKey: string | undefined;
  let group: Group | undefined;
  const finish = () => group?.finish() ?? NO_OUTPUT;

  return {
    read(line, lineNumber) {
      const tab = line.indexOf('\t');
      if (tab < 0) {
        throw new LineError(
          line,
          lineNumber,
          "expected a key, a tab and a value. Feed this stage its mapper's output.",
        );
      }
      const key = line.slice(0, tab);
      let output = NO_OUTPUT;
      if (group === undefined || key !== currentKey) {
        output = finish();
        currentKey = key;
        group = openGroup(key);
      }
      group.add(line.slice(tab + 1));
      return output;
    },
    finish,
  };
}
