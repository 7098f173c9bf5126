import { randomUUID } from 'node:crypto';
import test from 'ava';
import { installHive, plays } from '../harness/frameworks.ts';
import { filesIn, writeInput } from '../harness/java-parity.ts';
import { sharedCluster } from '../harness/jobs.ts';

const driver = sharedCluster();
const input = await writeInput(driver, ...plays(20_000, 700));
const hive = await installHive(driver);
let stock: object;

async function run(t, isHooked: boolean, properties: string[] = []) {
  const output = `/tests/${randomUUID()}`;
  const { exitCode, stderr: log } = await hive({
    input,
    output,
    isHooked,
    properties,
    env: { MRBRIDGE_JAVA_SPLIT_MIN_MB: '0' },
  });
  t.is(exitCode, 0, log);
  return { log, files: await filesIn(driver, output) };
}

test.before(async (t) => {
  ({ files: stock } = await run(t, false));
  t.true(Object.values(stock.fans).join('').split('\n').length > 1500);
});

for (const viaChild of [false, true]) {
  test.serial(
    `queries give stock's files, and are listed by stage, from ${viaChild ? 'child JVMs' : "Hive's own JVM"}`,
    async (t) => {
      const { log, files } = await run(t, true, [`hive.exec.submitviachild=${viaChild}`]);
      t.deepEqual(files, stock);
      const ids = [...log.matchAll(/Shuffle: auto for (\S+)/g)].map(([, id]) => id);
      t.is(ids.length, 3, log);
      t.notRegex(log, /Shuffle: stock|WARN mrbridge/);
      const { workflow } = JSON.parse((await driver.must(['job', 'status', '--json', ids[2]])).stdout);
      const steps = JSON.parse((await driver.must(['job', 'list', '--json', '--workflow', workflow])).stdout);
      t.deepEqual(
        steps.map(({ job, state, name }) => [job, state, /\((Stage-\d)\)$/.exec(name)?.[1]]),
        [
          [ids[2], 'succeeded', 'Stage-2'],
          [ids[1], 'succeeded', 'Stage-1'],
        ],
      );
    },
  );
}
