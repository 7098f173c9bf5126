import type { Counters } from '../streaming/counters.ts';
import { LineError } from '../streaming/errors.ts';
import type { Stage } from '../streaming/stage.ts';

const PROFILE = /^\d+\t(?<artists>\d+:[\d: ]+)$/;

/**
 * A profile → `artist <tab> other artist` for every two artists in it. A pair is counted once but sent under both
 * keys, because each of its artists ranks the other.
 */
export function pairMapper(counters: Counters): Stage {
  return {
    *read(line, lineNumber) {
      const artists = PROFILE.exec(line)?.groups?.artists.split(' ');
      if (artists === undefined) {
        throw new LineError(line, lineNumber, 'this is not a profile. Feed this stage the output of "profiles".');
      }
      counters.add('Similarity,Co-listened pairs', (artists.length * (artists.length - 1)) / 2);
      // One yield per artist: fewer than one per pair, yet a long profile is never in memory squared.
      for (const artist of artists) {
        let records = '';
        for (const other of artists) {
          if (other !== artist) records += `${artist}\t${other}\n`;
        }
        yield records;
      }
    },
  };
}
