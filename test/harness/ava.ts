import { execa } from 'execa';
import { Driver, TEST_SETTINGS } from './driver.ts';
import { type Shape, startTestCluster } from './shape.ts';

/** Not HDFS's superuser, so that permissions apply. Every Linux has this account, which spares Hadoop a failed look-up. */
const USER = 'bin';
const RESULT = /^(ok|not ok) \d+ - (.*)/;
/** TAP's frame and totals, and the hooks that have passed. */
const NOISE = /^(TAP version|1\.\.\d+$|# (tests|pass|skip|fail) +\d+$|# .*\b(before|after)\S* hook|$)/;

export const secondsSince = (start: number) => `${((performance.now() - start) / 1000).toFixed(1)} s`.padStart(8);

/**
 * Runs ava, and returns the titles of what has failed. It reads ava's TAP, since only that gives a failure's details at
 * once, before a later test can hang. A test's time runs from the end of the one before, so a file's times add up.
 */
export async function runAva(args: string[], env = {}, label = ''): Promise<string[]> {
  const ava = execa('ava', ['--tap', ...args], { env, preferLocal: true, reject: false, all: true, buffer: false });
  const failures: string[] = [];
  let last = performance.now();
  for await (const line of ava.iterable({ from: 'all' })) {
    const [, verdict, title] = RESULT.exec(line) ?? [];
    if (verdict) {
      console.log(`${verdict === 'ok' ? 'ok  ' : 'FAIL'}${secondsSince(last)}  ${label}${title}`);
      last = performance.now();
      if (verdict !== 'ok') failures.push(label + title);
    } else if (!NOISE.test(line)) console.log(line);
  }
  const { failed, shortMessage } = await ava;
  return failed && failures.length === 0 ? [label + shortMessage] : failures;
}

/** Clusters start one by one, since two that looked for free ports at once could pick the same. */
let starting = Promise.resolve();

/** Starts a cluster, and gives `work` the variables by which tests find it. */
export function withCluster<T>(shape: Shape, work: (env: Record<string, string>) => Promise<T>): Promise<T> {
  const run = async (driver: Driver) => {
    const start = performance.now();
    const started = starting.then(() => startTestCluster(driver, shape, shape.version.startsWith('3.')));
    starting = started.catch(() => {});
    await started;
    console.log(`up  ${secondsSince(start)}  Hadoop ${shape.version}`);
    // 0.20's own client does not know the variable.
    return work({
      MRBRIDGE_TEST_HOME: driver.home,
      ...(!shape.version.startsWith('0.') && { HADOOP_USER_NAME: USER }),
    });
  };
  return Driver.inScratchHome('test', run, TEST_SETTINGS);
}

/** The last word of a run. */
export function conclude(failures: string[]) {
  console.log(failures.length === 0 ? 'All passed.' : `These failed:\n  ${failures.join('\n  ')}`);
  process.exitCode = failures.length === 0 ? 0 : 1;
}
