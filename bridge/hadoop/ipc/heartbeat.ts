// heartbeat(TaskTrackerStatus, boolean restarted, boolean initialContact, boolean acceptNewTasks, short responseId)
//
//   TaskTrackerStatus   text name | text host | int HTTP port | int task failures | int disk failures (version 31)
//                       int map slots | int reduce slots | resources
//                       int count | (boolean is map | TaskStatus) per task
//                       boolean healthy | text health report | long time of that report
//   resources           6 vlong memory sizes | vlong free disk | vlong CPU time | vlong CPU frequency
//                       vint processors | float CPU usage

import { BridgeError } from '../../base/errors.ts';
import { expectCall } from './messages.ts';
import { BOOLEAN, readObject, SHORT, writableType } from './object-writable.ts';
import { type Reader, readWhole } from './reader.ts';
import { readTaskStatus, type TaskStatus } from './task-status.ts';

export interface TrackerStatus {
  name: string;
  host: string;
  tasks: TaskStatus[];
  mapSlots: number;
  reduceSlots: number;
  /** Failed tasks, then, in version 31 only, failed local directories. */
  failures: number[];
  healthy: boolean;
  healthReport: string;
}

export interface Heartbeat {
  status: TrackerStatus;
  restarted: boolean;
  initialContact: boolean;
  acceptNewTasks: boolean;
  responseId: number;
}

export const TRACKER_STATUS = 'org.apache.hadoop.mapred.TaskTrackerStatus';
const RESOURCE_COUNT = 10;

export function decodeHeartbeat(call: Buffer, protocolVersion: number): Heartbeat {
  const failureCounts = failureCountsIn(protocolVersion);
  const statusType = writableType(TRACKER_STATUS, (reader) => readTrackerStatus(reader, failureCounts));
  return readWhole(call, (reader) => {
    expectCall(reader, 'heartbeat', 5);
    return {
      status: readObject(reader, statusType),
      restarted: readObject(reader, BOOLEAN),
      initialContact: readObject(reader, BOOLEAN),
      acceptNewTasks: readObject(reader, BOOLEAN),
      responseId: readObject(reader, SHORT),
    };
  });
}

/** The one way in which the two versions differ on the wire. */
export function failureCountsIn(protocolVersion: number): number {
  if (protocolVersion === 29) return 1;
  if (protocolVersion === 31) return 2;
  throw new BridgeError(
    'UNSUPPORTED',
    `InterTrackerProtocol ${protocolVersion} is not supported. Use Hadoop 1.2.1 (version 31) or 0.20.205 (version 29).`,
  );
}

function readTrackerStatus(reader: Reader, failureCounts: number): TrackerStatus {
  const name = reader.text();
  const host = reader.text();
  reader.int(); // HTTP port
  const failures = reader.list(failureCounts, () => reader.int());
  const mapSlots = reader.int();
  const reduceSlots = reader.int();
  reader.list(RESOURCE_COUNT, () => reader.vlong());
  reader.float(); // CPU usage
  const tasks = reader.list(reader.int(), () => readTaskStatus(reader, reader.boolean()));
  const healthy = reader.boolean();
  const healthReport = reader.text();
  reader.skip(8); // time of the health report
  return { name, host, tasks, mapSlots, reduceSlots, failures, healthy, healthReport };
}
