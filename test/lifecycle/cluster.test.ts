import { spawn } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { ABSENT_GROUP } from '../../bridge/cluster/kill-guard.ts';
import { connectMaster } from '../../bridge/config/hadoop.ts';
import { Driver, scratchFolder } from '../harness/driver.ts';
import { EXPECTED_PARTS, startGatedJob } from '../harness/gated-job.ts';
import { leftovers, runJob } from '../harness/jobs.ts';
import { crash, membersOf } from '../harness/signals.ts';

const [first, second] = [0, 1].map(() => new Driver(scratchFolder('lifecycle')));
const services = async (driver: Driver) =>
  JSON.parse((await driver.must(['cluster', 'status', '--json'])).stdout).services;

/** The local addresses, in /proc's hex, of the TCP sockets on which a cluster listens. */
function listeningAddresses(driver: Driver) {
  const unlessGone = (read, path: string) => {
    try {
      return [read(path)].flat();
    } catch {
      return [];
    }
  };
  const filesOf = ({ pid }) =>
    unlessGone(readdirSync, `/proc/${pid}/fd`).flatMap((fd) => unlessGone(readlinkSync, `/proc/${pid}/fd/${fd}`));
  const own = new Set(membersOf(driver).flatMap(filesOf));
  const tables = readdirSync('/proc/net').filter((name) => /^tcp6?$/.test(name));
  const rows = tables
    .flatMap((name) => readFileSync(`/proc/net/${name}`, 'utf8').split('\n'))
    .map((row) => row.trim().split(/\s+/));
  return rows.filter((row) => row[3] === '0A' && own.has(`socket:[${row[9]}]`)).map((row) => row[1].split(':')[0]);
}

test.after.always(() => Promise.all([first.destroy(), second.destroy()]));

test.serial('with no cluster, commands say how to get one', async (t) => {
  const { exitCode, stderr } = await first.run(['fs', '-ls', '/']);
  t.is(exitCode, 1);
  t.regex(stderr, /has no cluster\. Run "mrbridge cluster up"/);
  t.regex(
    (await first.run(['cluster', 'up', '--hadoop', '0.19.2'])).stderr,
    /0\.19\.2 is not supported\. Use a release of 0\.20\.205, 1\.x, 2\.x or 3\.x/,
  );
});

test.serial('up starts every service on loopback, behind the kill guard; a second up changes nothing', async (t) => {
  await first.up();
  t.is(await connectMaster(first.settings).countWorkers(), 1);
  const running = await services(first);
  t.deepEqual(
    running.map(({ name }) => name),
    ['namenode', 'datanode', 'jobtracker', 'tasktracker-1', 'kafka-1', 'relay-1', 'daemon'],
  );
  const addresses = listeningAddresses(first);
  t.true(addresses.length >= 14);
  t.deepEqual([...new Set(addresses)], ['0100007F']);

  const environment = readFileSync(`/proc/${first.service('tasktracker-1').pid}/environ`, 'utf8');
  const env = { PATH: /(?:^|\0)PATH=([^\0]*)/.exec(environment)[1], LC_ALL: 'C' };
  t.regex(
    (await execa('kill', ['-0', ABSENT_GROUP], { env, reject: false })).stderr,
    /\(-19999999\) - No such process/,
  );

  await first.up();
  t.deepEqual(await services(first), running);
  t.regex((await first.run(['cluster', 'up', '--workers', '3'])).stderr, /running with other options/);
});

test.serial('a failed up names the service and its log, and leaves nothing running', async (t) => {
  const { exitCode, stderr } = await second.run([
    'cluster',
    'up',
    '--stock',
    '--set',
    'mapred.jobtracker.taskScheduler=no.such.Scheduler',
  ]);
  t.is(exitCode, 1);
  t.regex(stderr, new RegExp(`jobtracker did not start: .+\\nSee ${second.home}/logs/jobtracker\\.log`));
  t.deepEqual(membersOf(second), []);
});

test.serial('down ends its own processes, running tasks too, and spares a second home and a stale pid', async (t) => {
  await second.up('--stock');
  t.deepEqual(
    (await services(second)).map(({ name }) => name),
    ['namenode', 'datanode', 'jobtracker', 'tasktracker-1', 'kafka-1'],
  );
  await first.write('/kept', 'still here');
  const job = await startGatedJob(first, 'map');
  await job.reachGate();
  t.is((await first.list('/tmp/hadoop/staging')).size, 1);
  const bystander = spawn('sleep', ['600']);
  t.teardown(() => bystander.kill());
  writeFileSync(join(first.home, 'run', 'namenode.pid'), `${bystander.pid}\n`);
  const others = await services(second);

  await first.down();
  job.client.kill('SIGKILL');
  t.deepEqual(membersOf(first), []);
  t.deepEqual(await services(first), []);
  t.deepEqual(await services(second), others);
  t.true(process.kill(bystander.pid, 0));
  t.regex((await first.run(['fs', '-ls', '/'])).stderr, /The cluster is not running/);
});

test.serial('a bridge job runs and cleans up with no daemon, relay or plugin', async (t) => {
  const job = await startGatedJob(second, 'reduce');
  job.open();
  t.deepEqual((await job.finished()).parts, EXPECTED_PARTS);
  t.deepEqual(await leftovers(second), []);
});

test.serial("a sweep removes what a dead client's job left, but not while the job runs", async (t) => {
  const job = await startGatedJob(second, 'reduce');
  await job.reachGate();
  job.client.kill('SIGKILL');
  await second.must(['daemon', 'sweep']);
  t.is((await leftovers(second)).length, 2);
  // A restarted JobTracker has forgotten the job.
  crash(second, 'jobtracker');
  await second.up();
  await second.must(['daemon', 'sweep'], { env: { MRBRIDGE_CLUSTER_ID: 'another' } });
  t.is((await leftovers(second)).length, 2);
  await second.must(['daemon', 'sweep']);
  t.deepEqual(await leftovers(second), []);
  await second.down();
});

test.serial("HDFS keeps its files across down and up, but not an interrupted job's staging folder", async (t) => {
  await first.up();
  t.is((await first.list('/tmp/hadoop/staging')).size, 0);
  t.is((await first.must(['fs', '-cat', '/kept.0'])).stdout, 'still here');
  const { parts, log } = await runJob(first, { args: ['-mapper', 'cat', '-reducer', 'cat'] });
  t.deepEqual(parts, ['x\t\n'], log);
  await first.down();
});
