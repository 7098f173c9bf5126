// Why Hadoop would not take a job, or ended it, where no task is to blame.

import { NO_TICKET, RUN_KINIT } from '../../hadoop/client/helper.ts';
import { JobConf } from '../../hadoop/conf/job-conf.ts';
import { jvmOptionsProperty } from '../../hadoop/conf/task-jvm.ts';
import type { Family } from '../../hadoop/family.ts';
import { oldClassName } from '../../job/newer-names.ts';
import { OVER_MEMORY } from '../obstacles.ts';
import type { Cause, Configured } from './evidence.ts';
import { FREE_QUOTA, JVM_REFUSED, OVER_QUOTA, TOO_MANY_COUNTERS, usageIn } from './limits.ts';
import { statementsIn } from './stack-trace.ts';

/** A job may be refused before its properties are known, so they need not show whether it streams. */
export type Asked = Configured & { isStreaming: boolean };

/** A streaming job of which nothing is known but its Hadoop. */
export function unparsed(family: Family): Asked {
  return { conf: new JobConf([], family), profile: { family }, isStreaming: true };
}

type JobRule = (message: string, job: Asked) => Cause | undefined;

const MASTERS = 'yarn.app.mapreduce.am';
const SIZE = String.raw`<memory:(\d+), vCores:(\d+)`;

/** The first size is the one that was asked for, and the second the largest that there is. */
function tooLarge(message: string, what: string, properties: Record<'memory' | 'cores', string>): Cause | undefined {
  const [asked, most] = [...message.matchAll(new RegExp(SIZE, 'g'))];
  if (!most) return undefined;
  const isMemory = Number(asked[1]) > Number(most[1]);
  const [n, unit, property] = isMemory ? [1, 'MB', properties.memory] : [2, 'cores', properties.cores];
  return {
    cause: `${what} asks for ${asked[n]} ${unit}, and the largest container in the job's queue has ${most[n]}.`,
    nextStep: `Set ${property} to ${most[n]} or less, or use a queue with larger containers.`,
  };
}

const taskTooLarge: JobRule = (message, { conf, profile }) => {
  const [, kind] = /(MAP|REDUCE) capability (?:required )?is more than/.exec(message) ?? [];
  if (!kind) return undefined;
  const stage = kind === 'MAP' ? 'map' : 'reduce';
  const memory = profile.family.memoryProperty(conf, stage) ?? '';
  const found = tooLarge(message, `Each ${stage} task`, { memory, cores: `mapreduce.${stage}.cpu.vcores` });
  // Hadoop 3 works a container that nobody has sized out from the heap.
  if (!found?.nextStep.includes(memory) || Number.parseInt(conf.get(memory) ?? '', 10) > 0) return found;
  return {
    ...found,
    nextStep: `Lower -Xmx in ${conf.spelling(jvmOptionsProperty(conf, stage))}, from which its size follows.`,
  };
};

const masterTooLarge: JobRule = (message) => {
  if (!/Invalid resource request/.test(message)) return undefined;
  const properties = { memory: `${MASTERS}.resource.mb`, cores: `${MASTERS}.resource.cpu-vcores` };
  return (
    tooLarge(message, "The job's ApplicationMaster", properties) ?? {
      cause: statementsIn(message)[0],
      nextStep: `Lower ${/VirtualCores/.test(message) ? properties.cores : properties.memory}.`,
    }
  );
};

const masterFailed: JobRule = (message) => {
  if (!/due to AM Container/.test(message)) return undefined;
  const who = "The job's ApplicationMaster";
  if (OVER_MEMORY.test(message) || /OutOfMemoryError/.test(message)) {
    const usage = usageIn(message);
    return {
      cause: `${who} ran out of memory${usage ? `: it used ${usage}` : ''}.`,
      nextStep: `Raise ${MASTERS}.resource.mb, and keep the -Xmx in ${MASTERS}.command-opts a fifth below it.`,
    };
  }
  if (JVM_REFUSED.test(message))
    return {
      cause: `${who} did not start with the JVM options that it was given.`,
      nextStep: `Check ${MASTERS}.command-opts.`,
    };
  if (!/Could not find or load main class/.test(message)) return undefined;
  return {
    cause: `${who} could not find Hadoop's classes on its worker.`,
    nextStep: `Check mapreduce.application.classpath, and HADOOP_MAPRED_HOME in ${MASTERS}.env.`,
  };
};

/** For messages that say the cause well enough. The first that fits holds. */
function nextSteps(job: Asked): [RegExp, string][] {
  const { conf } = job;
  const queue = conf.spelling('mapred.job.queue.name');
  const fewerSplits = `Raise ${conf.spelling('mapred.min.split.size')}, or join small files`;
  const metadata = `mapreduce.${conf.knowsNewNames ? 'job' : 'jobtracker'}.split.metainfo.maxsize`;
  const [input, output] = job.isStreaming ? ['-input', '-output'] : ["the job's input", 'output folder'];
  const takeOver = job.isStreaming ? ' If a failed job left it, "mrbridge job rerun" takes it over.' : '';
  return [
    [NO_TICKET, `Your Kerberos ticket is missing or has expired. ${RUN_KINIT}`],
    [
      /unknown queue|non-leaf queue|not a leaf queue|Queue "?\S+ does not exist/,
      `Set ${queue} to a queue that takes jobs. The master's web page lists them.`,
    ],
    [/Queue \S+ is (STOPPED|not running)/, `Set ${queue} to a queue that is running, or wait until this one is.`],
    [
      /Queue \S+ already has \d+ applications|Maximum system application limit/,
      `Wait for some of its jobs to end, or set ${queue} to another queue.`,
    ],
    [
      /cannot submit applications to queue|permission to submit|operation SUBMIT_JOB/,
      `Set ${queue} to a queue that you may use, or ask its administrator for access.`,
    ],
    [/Split metadata size exceeded/, `${fewerSplits}. The limit is ${metadata}.`],
    [/number of map tasks \d+ exceeded limit/, `${fewerSplits}. The limit is mapreduce.job.max.map.`],
    [
      /tasks for this job \d+ exceeds the configured limit/,
      `${fewerSplits}. The limit is the JobTracker's mapred.jobtracker.maxtasks.per.job.`,
    ],
    [
      /max-memory-limit|Invalid job requirements/,
      'Set mapred.job.map.memory.mb and mapred.job.reduce.memory.mb to sizes that the cluster allows.',
    ],
    [TOO_MANY_COUNTERS, 'Use a few fixed counter names.'],
    [OVER_QUOTA, FREE_QUOTA],
    [/Permission denied: user=/, 'Use a path that is open to that user, or ask its owner for access.'],
    [
      /Job directory .* already exists/,
      'The JobTracker has restarted, and gave an id out again. Submit the job again.',
    ],
    [/already exists/, `Choose another ${output}, or remove that one with "mrbridge fs -rmr".${takeOver}`],
    [
      /Input path does not exist|matches 0 files/i,
      `Check ${input}; it names a path in HDFS. Upload with "mrbridge fs -put".`,
    ],
    [/Not a file/, 'Hadoop does not look into subfolders. Name them with a pattern, such as dir/*/.'],
    [/does not exist/, 'Check the path.'],
    [/safe mode|not yet RUNNING/i, 'The cluster is still starting. Try again in a moment.'],
    [/Connection refused|ConnectException/, 'Check the cluster with "mrbridge cluster status" or "mrbridge doctor".'],
  ];
}

/** The first line of a message, without its exception's name. */
export function firstStatement(message: string): string {
  return message
    .trim()
    .split('\n')[0]
    .replace(/^((\w+\.)+\w+(Exception|Error): )+/, '');
}

/** Undefined where no rule knows the message. */
export function causeOfMessage(message: string, job: Asked): Cause | undefined {
  const found = taskTooLarge(message, job) ?? masterTooLarge(message, job) ?? masterFailed(message, job);
  if (found) return found;
  const newClass = /org\.apache\.hadoop\.mapreduce\.lib\.[\w.]+\w/.exec(firstStatement(message))?.[0];
  const working = newClass && job.isStreaming && oldClassName(newClass);
  const nextStep = working ? `Use ${working}.` : nextSteps(job).find(([pattern]) => pattern.test(message))?.[1];
  return nextStep ? { cause: firstStatement(message), nextStep } : undefined;
}
