import {
  failureCountsIn,
  type Heartbeat,
  TRACKER_STATUS,
  type TrackerStatus,
} from '../../bridge/hadoop/ipc/heartbeat.ts';
import { beginCall } from '../../bridge/hadoop/ipc/messages.ts';
import { BOOLEAN, beginWritable, SHORT } from '../../bridge/hadoop/ipc/object-writable.ts';
import { RECORD_RANGE_BYTES, type TaskStatus } from '../../bridge/hadoop/ipc/task-status.ts';
import type { Writer } from '../../bridge/hadoop/ipc/writer.ts';

const HTTP_PORT = 50060;
/** As an output size, it keeps a simulated map out of the JobTracker's estimate of the disk that a task needs. */
const UNKNOWN = -1;
/** The seventh is free disk. The JobTracker gives no map to a tracker with less than it expects the map to write. */
const RESOURCES = Array.from({ length: 10 }, (_, i) => (i === 6 ? 2 ** 50 : UNKNOWN));
/** Job numbers start at 1, and the JobTracker ignores a failed fetch from an attempt it does not know. */
const NO_SUCH_MAP = 'attempt_0_0000_m_000000_0';

function float(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeFloatBE(value);
  return bytes;
}

function writeAttemptId(writer: Writer, id: string): void {
  const [, started, job, side, task, attempt] = id.split('_');
  writer.int(Number(attempt)).int(Number(task)).int(Number(job)).text(started);
  writer.boolean(side === 'm');
}

/** A task that takes one slot and whose counters, if sent, are empty. */
function writeTaskStatus(writer: Writer, task: TaskStatus): void {
  writeAttemptId(writer, task.attempt);
  writer.bytes(float(task.progress)).int(1).text(task.state).text(task.diagnostics).text('').text(task.phase);
  writer.long(task.startTime).long(task.finishTime).boolean(task.hasCounters).long(UNKNOWN);
  if (task.hasCounters) writer.int(0);
  writer.bytes(Buffer.alloc(RECORD_RANGE_BYTES));
  if (task.isMap) return;
  writer.long(task.finishTime).long(task.finishTime).int(task.failedFetches);
  for (let written = 0; written < task.failedFetches; written++) writeAttemptId(writer, NO_SUCH_MAP);
}

function writeTrackerStatus(writer: Writer, status: TrackerStatus, failureCounts: number): void {
  writer.text(status.name).text(status.host).int(HTTP_PORT);
  for (let index = 0; index < failureCounts; index++) writer.int(status.failures[index] ?? 0);
  writer.int(status.mapSlots).int(status.reduceSlots);
  for (const amount of RESOURCES) writer.vlong(amount);
  writer.bytes(float(UNKNOWN)).int(status.tasks.length);
  for (const task of status.tasks) writeTaskStatus(writer.boolean(task.isMap), task);
  writer.boolean(status.healthy).text(status.healthReport).long(0);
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
