import test, { type ExecutionContext } from 'ava';
import { connectJobTracker, JOB_PROTOCOL } from '../../../bridge/hadoop/classic/job-tracker.ts';
import { ipcServer, rawServer } from './ipc/loopback.ts';
import { int, JOB, RELEASES, samples } from './ipc/samples.ts';

/** A client whose server gives these replies in turn, and the calls that the server received. */
async function answeredWith(t: ExecutionContext, ...replies: Buffer[]) {
  const calls: Buffer[] = [];
  const handle = async (_header: Buffer, call: Buffer) => replies[calls.push(call) - 1];
  const { host, port } = (await ipcServer(t, { protocol: JOB_PROTOCOL, handle })).address;
  return { client: connectJobTracker(`${host}:${port}`, 'alice'), calls };
}

for (const { name, samples: hadoop } of RELEASES) {
  test(`${name}: reads every job state, and none for an unknown job`, async (t) => {
    const states = ['prep', 'running', 'succeeded', 'failed', 'killed', 'unknown'] as const;
    const { client, calls } = await answeredWith(t, ...states.map((state) => hadoop[`${state}JobReply`]));
    for (const state of states) t.is(await client.stateOf(JOB), state === 'prep' ? 'running' : state);
    t.deepEqual(calls[0], hadoop.jobStatusCall);
  });

  test(`${name}: lists unfinished jobs`, async (t) => {
    const { client, calls } = await answeredWith(t, hadoop.jobsReply, hadoop.noJobsReply);
    t.deepEqual(await client.unfinishedJobs(), ['job_201301021504_0007', 'job_201301021504_0008']);
    t.deepEqual(await client.unfinishedJobs(), []);
    t.deepEqual(calls[0], hadoop.unfinishedJobsCall);
  });

  test(`${name}: a list of jobs that is cut anywhere is an error, never a shorter list`, async (t) => {
    const reply = Buffer.concat([int(0), hadoop.jobsReply]);
    let length = 0;
    const { address } = await rawServer(t, (socket) => socket.resume().end(reply.subarray(0, length)));
    const client = connectJobTracker(`${address.host}:${address.port}`, 'alice');
    for (; length < reply.length; length++) await t.throwsAsync(client.unfinishedJobs(), { code: 'UNREACHABLE' });
    t.is((await client.unfinishedJobs()).length, 2);
  });

  test(`${name}: kills a job`, async (t) => {
    const { client, calls } = await answeredWith(t, hadoop.voidReply);
    await client.kill(JOB);
    t.deepEqual(calls, [hadoop.killJobCall]);
  });
}

test('a Java exception is a refusal, without its stack trace', async (t) => {
  const { client } = await answeredWith(t, samples.errorReply);
  await t.throwsAsync(client.kill(JOB), {
    code: 'REFUSED',
    message: /^Hadoop at \S+ refused the call: java.io.IOException: not now$/,
  });
});

test('a mistyped job id is rejected with an example', async (t) => {
  const { client } = await answeredWith(t);
  await t.throwsAsync(client.stateOf('job_7'), { code: 'BAD_FORMAT', message: /look like job_2013/ });
});
