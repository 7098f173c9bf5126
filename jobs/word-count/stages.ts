import { reducer } from '../streaming/reducer.ts';
import type { Stage } from '../streaming/stage.ts';
import { wordsOf } from './words.ts';

export function wordMapper(): Stage {
  return { read: (line) => wordsOf(line).map((word) => `${word}\t1\n`) };
}

/** Writes what it reads, `word <tab> count`, so it is the combiner too. */
export function sumCounts(): Stage {
  return reducer((word) => {
    let total = 0;
    return {
      add(count) {
        total += Number(count);
      },
      finish: () => [`${word}\t${total}\n`],
    };
  });
}
