/** One Hadoop Streaming job. `args` holds the generic options first, as Hadoop requires. */
export interface Step {
  name: string;
  args: string[];
}

export interface StepPlan {
  name: string;
  /** Local paths, by the name each gets in the task's working directory. */
  files: Record<string, string>;
  input: string;
  output: string;
  mapper: string;
  combiner?: string;
  reducer: string;
}

const REDUCERS = 2;

export function streamingStep(plan: StepPlan): Step {
  const files = Object.entries(plan.files).map(([link, path]) => `${path}#${link}`);
  const options = [
    ['-D', `mapred.job.name=${plan.name}`],
    ['-D', `mapred.reduce.tasks=${REDUCERS}`],
    ['-files', files.join(',')],
    ['-input', plan.input],
    ['-output', plan.output],
    ['-mapper', plan.mapper],
    plan.combiner === undefined ? [] : ['-combiner', plan.combiner],
    ['-reducer', plan.reducer],
  ];
  return { name: plan.name, args: options.flat() };
}
