import { runProgram } from '../streaming/program.ts';
import { loadArtistNames, NAMES_FILE } from './artist-names.ts';
import { listeningMapper } from './listening.ts';
import { nearestReducer } from './nearest.ts';
import { pairMapper } from './pairs.ts';
import { listenerReducer, profileReducer } from './profiles.ts';

await runProgram({
  listens: ({ split }) => listeningMapper(split),
  listeners: listenerReducer,
  profiles: profileReducer,
  pairs: ({ counters }) => pairMapper(counters),
  nearest: ({ counters }) => nearestReducer(loadArtistNames(NAMES_FILE), counters),
});
