import { type Step, streamingStep } from '../step.ts';
import { NAMES_FILE } from './artist-names.ts';

const PROGRAM = 'artist-similarity.mjs';

export interface SimilarityPaths {
  /** Local path of the bundle. */
  program: string;
  /** HDFS path of user_artists.dat. */
  listening: string;
  /** Local path of artists.dat. */
  artists: string;
  /** HDFS directory for the output of the first two steps. */
  work: string;
  output: string;
}

/**
 * Listeners are counted first so that each pair can carry both artists' counts. The pairs, by far the largest data,
 * then cross the shuffle in one step and are never written to HDFS.
 */
export function similaritySteps({ program, listening, artists, work, output }: SimilarityPaths): Step[] {
  const files = { [PROGRAM]: program };
  return [
    streamingStep({
      name: 'similarity-listeners',
      files,
      input: listening,
      output: `${work}/listeners`,
      mapper: `node ${PROGRAM} listens`,
      reducer: `node ${PROGRAM} listeners`,
    }),
    streamingStep({
      name: 'similarity-profiles',
      files,
      input: `${work}/listeners`,
      output: `${work}/profiles`,
      mapper: 'cat',
      reducer: `node ${PROGRAM} profiles`,
    }),
    streamingStep({
      name: 'similarity-pairs',
      files: { ...files, [NAMES_FILE]: artists },
      input: `${work}/profiles`,
      output,
      mapper: `node ${PROGRAM} pairs`,
      reducer: `node ${PROGRAM} nearest`,
    }),
  ];
}
