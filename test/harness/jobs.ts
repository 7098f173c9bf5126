import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { Notifier, until } from '../../bridge/base/waiting.ts';
import { shufflesDirectory } from '../../bridge/config/connections.ts';
import { ShuffleStorage } from '../../bridge/shuffle/lifetime/storage.ts';
import { Driver } from './driver.ts';

export interface TestJob {
  /** Each is one input file, and one map unless the job says otherwise. */
  input?: (string | Buffer)[];
  /** Written to the client's folder, and shipped with -file. */
  files?: Record<string, string>;
  properties?: Record<string, string | number | boolean>;
  args: string[];
  env?: Record<string, string>;
  command?: string[];
  /** For a Java driver, which takes `args` and then the output. */
  isJava?: boolean;
}

const JOBS_AT_ONCE = 3;
/** The user who started the cluster, and whom HDFS's permissions do not bind. */
export const AS_SUPERUSER = { HADOOP_USER_NAME: userInfo().username };

/** The tests' jobs are too small to repay the optimising compiler. */
export const QUICK_JVM = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC';
/** A driver's JVM is the user's own, so the bridge gives it no such flags. */
export const QUICK_DRIVER = { JDK_JAVA_OPTIONS: QUICK_JVM };

export function sharedCluster() {
  const home = process.env.MRBRIDGE_TEST_HOME;
  if (!home) throw new Error('These tests need the shared cluster. Run them with "npm run test:file -- FILE".');
  return new Driver(home);
}

/** Waits for a condition, and fails with what was awaited. */
export async function eventually(what: string, check: () => unknown, ms = 120_000) {
  if (!(await until(ms, async () => Boolean(await check()), 100))) throw new Error(`timed out waiting until ${what}`);
}

export async function startJob(
  driver: Driver,
  { input = ['x\n'], files = {}, properties = {}, args, env, command, isJava }: TestJob,
) {
  const name = randomBytes(6).toString('hex');
  const directory = `/tests/${name}`;
  const cwd = join(driver.home, 'tests', name);
  mkdirSync(cwd, { recursive: true });
  for (const [file, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, file)), { recursive: true });
    writeFileSync(join(cwd, file), content);
  }
  for (const [i, content] of input.entries())
    await driver.write(`${directory}/in/${String(i).padStart(3, '0')}`, content);
  const output = `${directory}/out`;
  const streaming = [
    ...(args.includes('-input') ? [] : ['-input', `${directory}/in`]),
    ...['-output', output, ...args, ...Object.keys(files).flatMap((file) => ['-file', file])],
  ];
  const words = [
    ...(command ?? ['streaming']),
    ...Object.entries({ 'mapred.map.tasks': 1, ...properties }).flatMap(([key, value]) => ['-D', `${key}=${value}`]),
    ...(isJava ? [...args, output] : streaming),
  ];
  const client = driver.run(words, { cwd, env: { ...(isJava && QUICK_DRIVER), ...env }, timeout: 280_000 });
  const id = () => /Running job: (\S+)/.exec(client.log())?.[1] ?? '';
  const finished = async () => {
    const { exitCode, stderr } = await client;
    const parts = (await driver.parts(output)).map((part) => part.toString('latin1'));
    const counter = (counterName: string) => Number(new RegExp(`\\t${counterName}=(\\d+)`).exec(stderr)?.[1]);
    return { exitCode, log: stderr, id: id(), parts, counter, marked: (await driver.list(output)).has('_SUCCESS') };
  };
  return { client, id, cwd, output, finished };
}

let running = 0;
const slotFreed = new Notifier();

/** Ava starts a file's tests together; two cores serve them best a few at a time. */
export async function inTurn<T>(work: () => Promise<T>) {
  while (running >= JOBS_AT_ONCE) await slotFreed.wait(1000);
  running++;
  try {
    return await work();
  } finally {
    running--;
    slotFreed.notify();
  }
}

export function runJob(driver: Driver, spec: TestJob) {
  return inTurn(async () => (await startJob(driver, spec)).finished());
}

/** The topics and HDFS folders of shuffles that exist now. */
export async function leftovers(driver: Driver) {
  const storage = new ShuffleStorage(driver.settings);
  try {
    return [...(await storage.idsInKafka()), ...(await driver.list(shufflesDirectory(driver.settings))).keys()];
  } finally {
    storage.close();
  }
}

export function lines(count: number, line: (n: number) => string) {
  return Array.from({ length: count }, (_, n) => `${line(n)}\n`).join('');
}

export const SUM_AWK = `BEGIN { FS = OFS = "\\t" }
($1 "") != key { if (NR > 1) print key, total; key = $1 ""; total = 0 }
{ total += $2 }
END { if (NR) print key, total }
`;
