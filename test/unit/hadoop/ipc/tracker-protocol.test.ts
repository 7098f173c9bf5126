import test from 'ava';
import { JOB_PROTOCOL } from '../../../../bridge/hadoop/classic/job-tracker.ts';
import { encodeHeader, protocolOf } from '../../../../bridge/hadoop/ipc/connection-header.ts';
import { Reader } from '../../../../bridge/hadoop/ipc/reader.ts';
import {
  decodeEventsCall,
  decodeHeartbeat,
  decodeHeartbeatReply,
  decodeVersionReply,
  errorReply,
  methodOf,
  noEventsReply,
  quietHeartbeatReply,
  type TaskStatus,
  TRACKER_PROTOCOL,
  versionCall,
  withInterval,
} from '../../../../bridge/hadoop/ipc/tracker-protocol.ts';
import { Writer } from '../../../../bridge/hadoop/ipc/writer.ts';
import { encodeHeartbeat } from '../../../harness/heartbeat.ts';
import { attempt, JOB, RELEASES, samples } from './samples.ts';

const TRACKER = { name: 'tracker_worker1:localhost/127.0.0.1:41234', host: 'worker1', mapSlots: 4, reduceSlots: 2 };
const PLAIN = { diagnostics: '', hasCounters: false, failedFetches: 0, startTime: 1357139040000, finishTime: 0 };
const BUSY_TASKS: TaskStatus[] = [
  {
    ...PLAIN,
    attempt: attempt('m_000003_0'),
    isMap: true,
    progress: 0.5,
    state: 'RUNNING',
    phase: 'MAP',
    hasCounters: true,
  },
  {
    ...PLAIN,
    attempt: attempt('r_000001_2'),
    isMap: false,
    progress: 0.25,
    state: 'RUNNING',
    phase: 'SHUFFLE',
    failedFetches: 2,
  },
  {
    ...PLAIN,
    attempt: attempt('m_1234567_1'),
    isMap: true,
    progress: 0,
    state: 'FAILED_UNCLEAN',
    phase: 'CLEANUP',
    diagnostics: 'Échec: exit 1',
    finishTime: 1357139041500,
  },
];

function launch(task: string, kind: string, splitLost = false) {
  return { type: 'launch', attempt: attempt(task), isMap: task.startsWith('m'), kind, splitLost };
}

for (const { name, protocolVersion: version, samples: hadoop } of RELEASES) {
  test(`${name}: decodes a first heartbeat`, (t) => {
    t.is(methodOf(hadoop.firstHeartbeat), 'heartbeat');
    t.deepEqual(decodeHeartbeat(hadoop.firstHeartbeat, version), {
      status: { ...TRACKER, tasks: [], failures: version === 31 ? [0, 0] : [0], healthy: true, healthReport: '' },
      restarted: true,
      initialContact: true,
      acceptNewTasks: true,
      responseId: -1,
    });
  });

  test(`${name}: decodes counters, failed fetches, diagnostics and ill health`, (t) => {
    const failures = version === 31 ? [5, 1] : [5];
    t.deepEqual(decodeHeartbeat(hadoop.busyHeartbeat, version), {
      status: { ...TRACKER, tasks: BUSY_TASKS, failures, healthy: false, healthReport: 'ERROR disk 2' },
      restarted: false,
      initialContact: false,
      acceptNewTasks: false,
      responseId: 32767,
    });
  });

  test(`${name}: encodes finished tasks with empty counters exactly as Hadoop does`, (t) => {
    const heartbeat = decodeHeartbeat(hadoop.simulatedHeartbeat, version);
    t.like(heartbeat.status.tasks, [
      { state: 'SUCCEEDED', isMap: true, hasCounters: true },
      { state: 'SUCCEEDED', isMap: false, hasCounters: true },
    ]);
    t.deepEqual(encodeHeartbeat(heartbeat, version), hadoop.simulatedHeartbeat);
  });

  test(`${name}: encoding keeps every decoded field`, (t) => {
    const heartbeat = decodeHeartbeat(hadoop.busyHeartbeat, version);
    t.deepEqual(decodeHeartbeat(encodeHeartbeat(heartbeat, version), version), heartbeat);
  });

  test(`${name}: a heartbeat read as the other version is malformed`, (t) => {
    for (const call of [hadoop.firstHeartbeat, hadoop.busyHeartbeat]) {
      t.throws(() => decodeHeartbeat(call, version === 31 ? 29 : 31), { code: 'BAD_FORMAT' });
    }
  });

  test(`${name}: decodes launches, and sees that a replayed map has lost its split`, (t) => {
    const reduce = launch('r_000001_0', 'reduce');
    t.deepEqual(decodeHeartbeatReply(hadoop.launchReply), {
      responseId: 13,
      interval: 3000,
      actions: [launch('m_000003_0', 'map'), reduce],
    });
    t.deepEqual(decodeHeartbeatReply(hadoop.replayedLaunchReply)?.actions, [launch('m_000003_0', 'map', true), reduce]);
  });

  test(`${name}: decodes set-up and clean-up tasks in either kind of slot`, (t) => {
    t.deepEqual(decodeHeartbeatReply(hadoop.choresReply)?.actions, [
      launch('m_000005_0', 'setup'),
      launch('m_000004_0', 'cleanup'),
      launch('m_000002_1', 'task-cleanup'),
      launch('r_000005_0', 'setup'),
      launch('r_000004_0', 'cleanup'),
      launch('r_000002_1', 'task-cleanup'),
    ]);
  });

  test(`${name}: decodes every other action`, (t) => {
    t.deepEqual(decodeHeartbeatReply(hadoop.ordersReply)?.actions, [
      { type: 'kill-task', attempt: attempt('m_000003_1') },
      { type: 'commit', attempt: attempt('r_000001_0') },
      { type: 'kill-job', job: 'job_201301021504_12345' },
      { type: 'reinit' },
    ]);
  });

  test(`${name}: writes replies and headers exactly as Hadoop does`, (t) => {
    const trace = 'java.io.IOException: not now\n\tat Somewhere.java:1';
    t.deepEqual(quietHeartbeatReply(13, 3000), hadoop.quietReply);
    t.deepEqual(noEventsReply(), hadoop.noEventsReply);
    t.deepEqual(errorReply('java.io.IOException', trace), hadoop.errorReply);
    t.deepEqual(encodeHeader(TRACKER_PROTOCOL, 'mapred'), hadoop.trackerHeader);
    t.deepEqual(encodeHeader(JOB_PROTOCOL, 'zoë𠮷'), hadoop.jobHeader);
  });

  test(`${name}: decodes the header, the version and a call for events`, (t) => {
    t.is(protocolOf(hadoop.trackerHeader), 'org.apache.hadoop.mapred.InterTrackerProtocol');
    t.is(decodeVersionReply(hadoop.versionReply), version);
    t.deepEqual(decodeEventsCall(hadoop.eventsCall), { job: JOB, from: 40 });
  });
}

test('asks for the version exactly as Hadoop does', (t) => {
  t.deepEqual(versionCall(), samples.versionCall);
});

test('withInterval changes only the interval, in a copy', (t) => {
  const changed = withInterval(samples.launchReply, 100);
  t.deepEqual(decodeHeartbeatReply(changed), { ...decodeHeartbeatReply(samples.launchReply), interval: 100 });
  t.is(decodeHeartbeatReply(samples.launchReply)?.interval, 3000);
  t.deepEqual(withInterval(changed, 3000), samples.launchReply);
});

test('an error reply holds no heartbeat response and no version', (t) => {
  t.is(decodeHeartbeatReply(samples.errorReply), undefined);
  t.is(decodeHeartbeatReply(samples.errorReplyWithoutMessage), undefined);
  t.deepEqual(withInterval(samples.errorReply, 100), samples.errorReply);
  t.throws(() => decodeVersionReply(samples.errorReply), { code: 'REFUSED', message: /IOException: not now$/ });
});

test('a response id wraps like a Java short', (t) => {
  t.is(decodeHeartbeatReply(quietHeartbeatReply(32768, 100))?.responseId, -32768);
});

test('an unknown protocol version is unsupported', (t) => {
  t.throws(() => decodeHeartbeat(samples.firstHeartbeat, 28), { code: 'UNSUPPORTED', message: /Protocol 28/ });
});

test('reads and writes variable-length numbers as Hadoop does', (t) => {
  const values = [0, 127, 128, -112, -113, 255, 256, -257, 2 ** 31, 2 ** 53 - 1, -(2 ** 40)];
  const read = new Reader(samples.vlongs).list(values.length, (reader) => reader.vlong());
  t.deepEqual(read, values);
  t.deepEqual(values.reduce((writer, value) => writer.vlong(value), new Writer()).finish(), samples.vlongs);
});
