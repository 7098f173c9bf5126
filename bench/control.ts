import { sum } from '../bridge/base/units.ts';
import { pause } from '../bridge/base/waiting.ts';
import { say, table } from '../bridge/cli/output/terminal.ts';
import { HOOK_OFF } from '../bridge/hadoop/client/client.ts';
import { DEFAULT_VERSION } from '../bridge/hadoop/versions.ts';
import { type Driver, STOCK_STREAMING } from '../test/harness/driver.ts';
import { zipfKeys } from '../test/harness/inputs.ts';
import { buildJavaJobs } from '../test/harness/java-job.ts';
import { measure, median } from '../test/harness/meter.ts';
import { countMasterCalls, type MasterCalls } from './support/master-calls.ts';

interface Side {
  idle: MasterCalls;
  job: MasterCalls & { seconds: number };
  javaSeconds: number[];
  javaDigest: string;
}

export interface ControlResult {
  stock: Side;
  bridge: Side;
}

export interface BalanceResult {
  /** The largest part over the mean part. */
  plain: number;
  balanced: number;
}

const WORKERS = '4';
const MINUTE_MS = 60_000;
/** With what Hadoop adds, this makes a job of about a minute. */
const MAP_SECONDS = 55;

async function measureSide(driver: Driver, stock: boolean, jar: string, runs: number): Promise<Side> {
  say(`Counting calls on a ${stock ? 'stock' : 'bridged'} cluster of ${WORKERS} workers`);
  await driver.down();
  await driver.up('--workers', WORKERS, '--hadoop', DEFAULT_VERSION, ...(stock ? ['--stock'] : []));
  await driver.hdfs.remove('/control');
  for (const map of [1, 2, 3, 4]) await driver.write(`/control/in/${map}`, `line of map ${map}\n`);
  await pause(2000);
  const idle = await countMasterCalls(driver, () => pause(MINUTE_MS));

  let seconds = 0;
  const mapper = `sh -c 'for i in $(seq ${MAP_SECONDS}); do sleep 1; echo reporter:status:$i >&2; done; cat'`;
  const args = ['-input', '/control/in', '-output', '/control/minute', '-mapper', mapper, '-reducer', 'cat'];
  const job = await countMasterCalls(driver, async () => {
    ({ seconds } = await measure(driver.home, () =>
      driver.must([...(stock ? STOCK_STREAMING : ['streaming']), ...args]),
    ));
  });

  const javaSeconds: number[] = [];
  for (let run = 0; run < runs; run++) {
    const command = ['hadoop', 'jar', jar, 'WordCount', '/control/in', `/control/java-${run}`];
    const env = HOOK_OFF;
    javaSeconds.push((await measure(driver.home, () => driver.must(command, { env }))).seconds);
  }
  return { idle, job: { ...job, seconds }, javaSeconds, javaDigest: await driver.digest('/control/java-0') };
}

/** Counts the calls at the JobTracker with and without the control plane, and times a plain Java job on both. */
export async function benchControl(driver: Driver, runs: number): Promise<ControlResult> {
  const jar = await buildJavaJobs(DEFAULT_VERSION);
  const stock = await measureSide(driver, true, jar, runs);
  const bridge = await measureSide(driver, false, jar, runs);
  if (stock.javaDigest !== bridge.javaDigest) throw new Error("the Java job's output differs through the relay");
  return { stock, bridge };
}

export function formatControl({ stock, bridge }: ControlResult): string {
  const row = (name: string, of: (side: Side) => number, digits = 0): string[] => [
    ...[name, of(stock).toFixed(digits), of(bridge).toFixed(digits)],
    `${(of(stock) / of(bridge)).toFixed(1)}x`,
  ];
  return table([
    ['AT THE JOBTRACKER', 'STOCK', 'BRIDGE', 'RATIO'],
    row('TaskTracker calls, idle minute', (side) => side.idle.tracker),
    row('TaskTracker calls, one-minute job', (side) => side.job.tracker),
    row('client calls, one-minute job', (side) => side.job.client),
    row('that job, seconds', (side) => side.job.seconds, 1),
    row('plain Java job, median seconds', (side) => median(side.javaSeconds), 1),
  ]);
}

export async function benchBalance(driver: Driver): Promise<BalanceResult> {
  say('Balancing Zipf keys over eight reducers');
  await driver.down();
  await driver.up('--workers', '1');
  await driver.write('/zipf/in/keys', [...zipfKeys(1_000_000)].join(''));
  const skew = async (balance: boolean): Promise<number> => {
    const job = [
      '-input',
      '/zipf/in',
      '-output',
      `/zipf/${balance}`,
      '-mapper',
      'cat',
      '-reducer',
      'cat',
      '-numReduceTasks',
      '8',
    ];
    await driver.must(['streaming', '-D', `mrbridge.balance=${balance}`, ...job]);
    const sizes = [...(await driver.list(`/zipf/${balance}`))]
      .filter(([name]) => name.startsWith('part-'))
      .map(([, size]) => size);
    return (Math.max(...sizes) * sizes.length) / sum(sizes);
  };
  return { plain: await skew(false), balanced: await skew(true) };
}

export function formatBalance({ plain, balanced }: BalanceResult): string {
  return `Largest reducer over the mean, on Zipf keys: ${plain.toFixed(3)} as Hadoop partitions them, ${balanced.toFixed(3)} balanced.`;
}
