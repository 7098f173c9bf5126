// Runs the tests in test/cluster, one file at a time, on one shared cluster. Arguments go to ava.
import { execa } from 'execa';
import { Driver } from './driver.ts';
import { TEST_CLUSTER } from './shape.ts';

const args = process.argv.slice(2);
const files = args.some((arg) => arg.endsWith('.ts')) ? [] : ['test/cluster/*.test.ts'];

process.exitCode = await Driver.inScratchHome('test', async (driver) => {
  console.log('Starting a cluster for the tests. The first time, this fetches Hadoop and Kafka.');
  await driver.up(...TEST_CLUSTER);
  const env = { MRBRIDGE_TEST_HOME: driver.home };
  const ava = await execa('ava', ['--concurrency=1', ...files, ...args], {
    env,
    stdio: 'inherit',
    preferLocal: true,
    reject: false,
  });
  return ava.exitCode ?? 1;
});
