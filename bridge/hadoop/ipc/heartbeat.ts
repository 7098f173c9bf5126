// heartbeat(TaskTrackerStatus, boolean restarted, boolean initialContact, boolean acceptNewTasks, short responseId)
//
//   TaskTrackerStatus   text name | text host | int HTTP port | int task failures | int disk failures (version 31)
//                       int map slots | int reduce slots | resources
//                       int count | (boolean is map | TaskStatus) per task
//                       boolean healthy | text health report | long time of that report
//   resources           6 vlong memory sizes | vlong free disk | vlong CPU time | vlong CPU frequency
//                       vint processors | float CPU usage

import { BridgeError } from '../../base/errors.ts';
import { beginCall, expectCall } from './messages.ts';
import { BOOLEAN, beginWritable, readObject, SHORT, writableType } from './object-writable.ts';
import { type Reader, readWhole } from './reader.ts';
import { readTaskStatus, type TaskStatus, writeTaskStatus } from './task-status.ts';
import type { Writer } from './writer.ts';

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

const TRACKER_STATUS = 'org.apache.hadoop.mapred.TaskTrackerStatus';
const DEFAULT_HTTP_PORT = 50060;
const UNAVAILABLE = -1;
/** The JobTracker gives no map to a tracker with less free disk than it expects the map to write. */
const AMPLE_DISK = 2 ** 50;
const RESOURCE_COUNT = 10;
const FREE_DISK_INDEX = 6;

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

/** Encodes the call of a simulated TaskTracker, filling in the fields that `Heartbeat` leaves out. */
export function encodeHeartbeat(heartbeat: Heartbeat, protocolVersion: number): Buffer {
  const writer = beginWritable(beginCall('heartbeat', 5), TRACKER_STATUS);
  writeTrackerStatus(writer, heartbeat.status, failureCountsIn(protocolVersion));
  for (const flag of [heartbeat.restarted, heartbeat.initialContact, heartbeat.acceptNewTasks]) {
    writer.utf(BOOLEAN.className).boolean(flag);
  }
  return writer.utf(SHORT.className).short(heartbeat.responseId).finish();
}

/** The one way in which the two versions differ on the wire. */
function failureCountsIn(protocolVersion: number): number {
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

function writeTrackerStatus(writer: Writer, status: TrackerStatus, failureCounts: number): void {
  writer.text(status.name).text(status.host).int(DEFAULT_HTTP_PORT);
  for (let index = 0; index < failureCounts; index++) writer.int(status.failures[index] ?? 0);
  writer.int(status.mapSlots).int(status.reduceSlots);
  for (let index = 0; index < RESOURCE_COUNT; index++)
    writer.vlong(index === FREE_DISK_INDEX ? AMPLE_DISK : UNAVAILABLE);
  writer.float(UNAVAILABLE).int(status.tasks.length);
  for (const task of status.tasks) writeTaskStatus(writer.boolean(task.isMap), task);
  writer.boolean(status.healthy).text(status.healthReport).long(0);
}
