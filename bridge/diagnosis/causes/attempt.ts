// Why one attempt failed.

import { wordsOf } from '../../job/job-spec.ts';
import { FETCH_FAILURES, markedFailureIn } from '../obstacles.ts';
import { CLASS_RULES } from './classes.ts';
import { type Case, type Cause, type Evidence, KILLED } from './evidence.ts';
import { endedByHadoop, LIMIT_RULES } from './limits.ts';
import { programRules } from './programs.ts';
import { statementsIn } from './stack-trace.ts';

function bridgeFailure(facts: Case): Cause | undefined {
  const { details, attempt = 'JOB' } = facts;
  const marked = markedFailureIn(details);
  if (!marked) return undefined;
  const { code, fields, message } = marked;
  if (code === 'BUG')
    return {
      cause: `The shuffle agent crashed: ${message}`,
      nextStep: `Please report this, with the output of "mrbridge job logs ${attempt}".`,
    };
  if (code === 'AGENT_DIED') {
    const nextStep =
      fields.status === KILLED
        ? 'It was killed, most likely for want of memory. Lower mrbridge.map.buffer.mb and mrbridge.reduce.buffer.mb.'
        : 'Run "mrbridge doctor" to check that the workers have Node 20.15, 22.2 or later.';
    return endedByHadoop(facts) ?? { cause: message, nextStep };
  }
  return diagnosisOfMessage(message);
}

/** Each of the bridge's own messages ends with its next step. */
export function diagnosisOfMessage(message: string): Cause {
  const [, cause = message, nextStep = 'Run "mrbridge doctor".'] = /^(.*\.) ([A-Z].*)$/.exec(message) ?? [];
  return { cause, nextStep };
}

function lostOutput({ details }: Case): Cause | undefined {
  if (!FETCH_FAILURES.test(details)) return undefined;
  return {
    cause: 'The map had succeeded, but reducers could not read its output.',
    nextStep: 'If that happens often, check the disks and the retention of Kafka and HDFS.',
  };
}

function notSetUp({ details, spec }: Case): Cause | undefined {
  const reason = /^Error initializing attempt_\w+:\n(?:\w+\.)*(.+)/m.exec(details)?.[1];
  if (reason === undefined) return undefined;
  return {
    cause: `The worker could not set the task up: ${reason}`,
    nextStep: `Check the job's shipped files and archives, and the room and permissions in the worker's ${spec.profile.family.localFoldersProperty}.`,
  };
}

function brokenArchive({ details, input }: Case): Cause | undefined {
  const unreadable =
    /EOFException|Unexpected end|not a gzip file|Not in GZIP format|ZipException|incorrect (header|data)|stream is not BZip2/i;
  if (!input || !/\.(gz|bz2|deflate)$/.test(input) || !unreadable.test(details)) return undefined;
  return {
    cause: `The input ${input} is empty, cut short or not really compressed.`,
    nextStep: 'Test it with "gzip -t", then upload it again or take it out of the input.',
  };
}

function anythingElse({ exitStatus, details, who, attempt = 'JOB' }: Case): Cause {
  if (exitStatus !== undefined) {
    return {
      cause: `${who} ended with exit status ${exitStatus}.`,
      nextStep: 'Mend the program, or the record that it failed on.',
    };
  }
  if (details.trim() === '') {
    return {
      cause: "The task failed, and neither the master nor the task's own log says why.",
      nextStep: "Look for the attempt's name in the log of the TaskTracker or NodeManager on that host.",
    };
  }
  const [deepest = details.trim().split('\n')[0]] = statementsIn(
    details.slice(Math.max(0, details.lastIndexOf('Caused by: '))),
  );
  return {
    cause: `The task failed: ${deepest}`,
    nextStep: `Read its log with "mrbridge job logs ${attempt} --log syslog".`,
  };
}

export function probableCause(evidence: Evidence): Cause {
  const number = (pattern: RegExp): number | undefined => Number(pattern.exec(evidence.details)?.[1]) || undefined;
  const facts: Case = {
    ...evidence,
    who: evidence.command ? `${evidence.role} "${evidence.command}"` : `The ${evidence.role.toLowerCase()}`,
    stage: evidence.role === 'Reducer' ? 'reduce' : 'map',
    words: wordsOf(evidence.command ?? ''),
    exitStatus: number(/subprocess failed with code (\d+)/),
    startError: number(/Cannot run program .*?(?:error=|error: )(\d+)/),
  };
  // The more particular a rule, the earlier it comes.
  const rules = [
    bridgeFailure,
    lostOutput,
    notSetUp,
    brokenArchive,
    ...LIMIT_RULES,
    ...programRules(facts),
    ...CLASS_RULES,
  ];
  for (const rule of rules) {
    const cause = rule(facts);
    if (cause) return cause;
  }
  return anythingElse(facts);
}
