import { type Step, streamingStep } from '../step.ts';

const PROGRAM = 'word-count.mjs';

/** `program` is the local path of the bundle; `input` and `output` are in HDFS. */
export function wordCountSteps({ program, input, output }: { program: string; input: string; output: string }): Step[] {
  return [
    streamingStep({
      name: 'word-count',
      files: { [PROGRAM]: program },
      input,
      output,
      mapper: `node ${PROGRAM} map`,
      combiner: `node ${PROGRAM} reduce`,
      reducer: `node ${PROGRAM} reduce`,
    }),
  ];
}
