import { type Step, streamingStep } from '../step.ts';

const PROGRAM = 'web-log.mjs';

/** `program` is the local path of the bundle; `input` and `output` are in HDFS. */
export function webLogSteps({ program, input, output }: { program: string; input: string; output: string }): Step[] {
  return [
    streamingStep({
      name: 'web-log',
      files: { [PROGRAM]: program },
      input,
      output,
      mapper: `node ${PROGRAM} map`,
      combiner: `node ${PROGRAM} reduce`,
      reducer: `node ${PROGRAM} reduce`,
    }),
  ];
}
