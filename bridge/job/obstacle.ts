import type { ErrorCode } from '../base/errors.ts';
import type { FamilyObstacle } from '../hadoop/family.ts';

/**
 * What keeps the bridge from running or finishing a job, and would not keep Hadoop's own shuffle from it. Decisions go
 * by the code and the fields. A `detail` is only ever shown.
 */
export type Obstacle =
  // Known before the job is submitted.
  | FamilyObstacle
  | { code: 'LOCAL_MODE' | 'OTHER_CLUSTER' | 'TOKENS_ONLY' | 'SKIPPING' | 'TOLERATES_FAILURES' | 'UBER' | 'NO_NODE' }
  | { code: 'SMALL_SPLITS' }
  | { code: 'MISSING_API'; version: string; member: string }
  | { code: 'OWN_SHUFFLE'; role: string; name: string }
  | { code: 'PAST_LIMIT'; of: 'maps' | 'reducers' | 'jobs'; limit: number }
  | { code: 'NO_ROOM'; stage: 'map' | 'reduce' }
  | { code: 'NO_KAFKA' | 'NO_HDFS' | 'NOT_PREPARED'; error: ErrorCode; detail: string }
  // Known from its tasks. `reducers` is the number that the site has fixed.
  | { code: 'OVERRIDDEN' | 'UNACCOUNTED'; detail: string; reducers?: number }
  | { code: 'UNLINKED'; detail: string }
  | { code: 'OUTPUT_LOST' | 'OVER_MEMORY' | 'KAFKA_AWAY' | 'SHARED_ATTEMPTS' }
  | { code: 'AGENT_FAILED'; error: string };

const AGENT_FAILURES: Record<string, string> = {
  AGENT_DIED: 'a shuffle agent died',
  BAD_CONFIG: "a worker's Node or a setting does not suit the shuffle agent",
  DISK_FULL: 'there was no room to store map output',
  LIMIT_EXCEEDED: "a record or an index is past the bridge's limit",
  MISSING_PREREQUISITE: 'a worker cannot run Node',
  REFUSED: 'Kafka or HDFS refused a task',
  UNREACHABLE: 'a task could not reach Kafka or HDFS',
};

/** A clause, as the `Shuffle:` line has it. It never quotes a job's records. */
export function describeObstacle(obstacle: Obstacle): string {
  switch (obstacle.code) {
    case 'OTHER_FRAMEWORK':
      return `the job runs on ${obstacle.framework}, which has a shuffle of its own`;
    case 'LOCAL_MODE':
      return "the job runs in Hadoop's local mode";
    case 'OTHER_CLUSTER':
      return "the job goes to another cluster's master";
    case 'TOKENS_ONLY':
      return 'the login is by delegation tokens alone, and the bridge needs a ticket';
    case 'SKIPPING':
      return 'bad-record skipping is on';
    case 'TOLERATES_FAILURES':
      return "the job tolerates failed tasks, and Hadoop could not tell the bridge's failures from the job's";
    case 'UBER':
      return 'the job asks for uber mode, and is small enough for it';
    case 'SMALL_SPLITS':
      return "the job's splits are too small to repay an agent in each task";
    case 'NO_NODE':
      return "this machine's Node cannot be sent to workers that lack their own";
    case 'MISSING_API':
      return `Hadoop ${obstacle.version} has no ${obstacle.member} of the kind that the bridge needs`;
    case 'OWN_SHUFFLE':
      return `the ${obstacle.role} is the Java class ${obstacle.name}`;
    case 'PAST_LIMIT':
      return obstacle.of === 'jobs'
        ? `this cluster already has ${obstacle.limit} bridge jobs, which is the limit`
        : `the job has more ${obstacle.of} than the limit of ${obstacle.limit}`;
    case 'NO_ROOM':
      return `a ${obstacle.stage} task cannot be given the memory for its agent`;
    case 'NO_KAFKA':
    case 'NO_HDFS':
    case 'NOT_PREPARED':
    case 'OVERRIDDEN':
    case 'UNACCOUNTED':
      return obstacle.detail.replace(/^The /, 'the ').replace(/\.$/, '');
    case 'UNLINKED':
      return `the workers cannot load the adapter: ${obstacle.detail}`;
    case 'OUTPUT_LOST':
      return 'map output was lost, and a task had no attempt left';
    case 'OVER_MEMORY':
      return 'a task and its agent went over their memory limit';
    case 'SHARED_ATTEMPTS':
      return 'failures of different splits or partitions used up the attempts of the task that they shared';
    case 'KAFKA_AWAY':
      return 'Kafka has gone';
    case 'AGENT_FAILED':
      return AGENT_FAILURES[obstacle.error] ?? 'a shuffle agent failed';
  }
}
