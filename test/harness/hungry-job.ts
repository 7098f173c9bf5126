import type { Driver } from './driver.ts';
import { buildJavaJobs } from './java-job.ts';
import { runJob } from './jobs.ts';

/** Runs test/fixtures/jobs/Hungry.java over one line. */
export async function runHungry(driver: Driver, properties) {
  const jar = await buildJavaJobs(driver.settings['hadoop.version']);
  const input = `/tests/hungry-${crypto.randomUUID()}`;
  await driver.write(`${input}/line`, 'x\n');
  return runJob(driver, {
    input: [],
    isJava: true,
    command: ['hadoop', 'jar', jar, 'Hungry'],
    properties,
    args: [input],
  });
}
