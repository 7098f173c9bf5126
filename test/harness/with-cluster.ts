// Runs test files one at a time on one shared cluster. Arguments go to ava. TEST_SLOTS sets each worker's slots, and
// TEST_HADOOP the release.
import { execa } from 'execa';
import { DEFAULT_VERSION } from '../../bridge/hadoop/versions.ts';
import { Driver } from './driver.ts';
import { testCluster } from './shape.ts';

/** Not HDFS's superuser, so that permissions apply. Every Linux has this account, which spares Hadoop a failed look-up. */
const USER = 'bin';

const slots = ['map', 'reduce'].flatMap((kind) => [
  '--set',
  `mapred.tasktracker.${kind}.tasks.maximum=${process.env.TEST_SLOTS ?? 2}`,
]);

process.exitCode = await Driver.inScratchHome('test', async (driver) => {
  console.log('Starting a cluster for the tests.');
  await driver.up(...testCluster(process.env.TEST_HADOOP ?? DEFAULT_VERSION), ...slots);
  const env = { MRBRIDGE_TEST_HOME: driver.home, HADOOP_USER_NAME: USER };
  const ava = await execa('ava', ['--concurrency=1', ...process.argv.slice(2)], {
    env,
    stdio: 'inherit',
    preferLocal: true,
    reject: false,
  });
  return ava.exitCode ?? 1;
});
