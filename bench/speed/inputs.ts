import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { say } from '../../bridge/cli/output/terminal.ts';
import type { Driver } from '../../test/harness/driver.ts';
import { examplesJar } from '../../test/harness/java-job.ts';
import { measure } from '../../test/harness/meter.ts';
import type { Workload } from '../workloads.ts';
import { QUICK_WRITES } from './tuning.ts';

const ROOT = '/bench';

export const inputOf = ({ name }: Workload): string => `${ROOT}/${name}`;

/** Writes a workload's input under `folder`, and returns the seconds that its shell pipeline takes, if it has one. */
export async function writeInput(workload: Workload, folder: string, data: string): Promise<number | undefined> {
  const { name, prepare, floor } = workload;
  say(`Preparing ${name}`);
  mkdirSync(join(folder, name));
  await prepare(join(folder, name), data);
  if (!floor) return undefined;
  const shell = execa({ cwd: folder, env: { LC_ALL: 'C' }, stdio: 'ignore' });
  return (await measure(folder, () => shell('bash', ['-c', `set -o pipefail; cat ${name}/* | ${floor}`]))).seconds;
}

/** Copies `folder` to HDFS, and has Hadoop's examples generate the inputs that it lacks. */
export async function uploadInputs(driver: Driver, workloads: Workload[], folder: string): Promise<void> {
  await driver.must(['fs', ...QUICK_WRITES.flatMap((property) => ['-D', property]), '-put', folder, ROOT]);
  for (const workload of workloads) {
    if (!workload.generate) continue;
    await driver.hdfs.remove(inputOf(workload));
    const examples = await examplesJar(driver.settings['hadoop.version']);
    await driver.must(['hadoop', 'jar', examples, ...workload.generate(inputOf(workload))]);
  }
}
