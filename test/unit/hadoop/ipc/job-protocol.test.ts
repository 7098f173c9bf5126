import test, { type ExecutionContext } from 'ava';
import { JOB_PROTOCOL, JobTrackerClient } from '../../../../bridge/hadoop/ipc/job-protocol.ts';
import { ipcServer, soon } from './loopback.ts';
import { JOB, RELEASES, samples } from './samples.ts';

/** A client whose server gives these replies in turn, and the calls that the server received. */
async function answeredWith(t: ExecutionContext, ...replies: Buffer[]) {
  const calls: Buffer[] = [];
  const handle = async (_header: Buffer, call: Buffer) => replies[calls.push(call) - 1];
  const client = new JobTrackerClient((await ipcServer(t, { protocol: JOB_PROTOCOL, handle })).address, 'alice');
  t.teardown(() => client.close());
  return { client, calls };
}

for (const { name, samples: hadoop } of RELEASES) {
  test(`${name}: reads every job state, and none for an unknown job`, async (t) => {
    const states = ['prep', 'running', 'succeeded', 'failed', 'killed', undefined] as const;
    const { client, calls } = await answeredWith(t, ...states.map((state) => hadoop[`${state ?? 'unknown'}JobReply`]));
    for (const state of states) t.is(await client.jobState(JOB, soon()), state);
    t.deepEqual(calls[0], hadoop.jobStatusCall);
  });

  test(`${name}: lists unfinished jobs`, async (t) => {
    const { client, calls } = await answeredWith(t, hadoop.jobsReply, hadoop.noJobsReply);
    t.deepEqual(await client.unfinishedJobs(soon()), ['job_201301021504_0007', 'job_201301021504_0008']);
    t.deepEqual(await client.unfinishedJobs(soon()), []);
    t.deepEqual(calls[0], hadoop.unfinishedJobsCall);
  });

  test(`${name}: kills a job`, async (t) => {
    const { client, calls } = await answeredWith(t, hadoop.voidReply);
    await client.killJob(JOB, soon());
    t.deepEqual(calls, [hadoop.killJobCall]);
  });
}

test('a Java exception is a refusal, without its stack trace', async (t) => {
  const { client } = await answeredWith(t, samples.errorReply);
  await t.throwsAsync(client.killJob(JOB, soon()), {
    code: 'REFUSED',
    message: 'The JobTracker refused to kill job_201301021504_0007: java.io.IOException: not now',
  });
});

test('a mistyped job id is rejected with an example', async (t) => {
  const { client } = await answeredWith(t);
  await t.throwsAsync(client.jobState('job_7', soon()), { code: 'BAD_FORMAT', message: /look like job_2013/ });
});
