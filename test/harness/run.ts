// Runs the groups that are named, such as unit and faults, or else all of them. A failure stops nothing.
// TEST_STAGES sets how many stages run at a time.
import { readdirSync } from 'node:fs';
import { totalmem } from 'node:os';
import { messageOf } from '../../bridge/base/errors.ts';
import { packagePath } from '../../bridge/base/paths.ts';
import { mapLimited } from '../../bridge/base/waiting.ts';
import { conclude, runAva, secondsSince, withCluster } from './ava.ts';
import type { Shape } from './shape.ts';
import { filesOf, STAGES } from './stages.ts';

const BYTES_PER_STAGE = 5e9;
/** Three keep two cores busy. With more, each would be so slow that Hadoop gave up on healthy tasks. */
const STAGES_AT_ONCE = Number(process.env.TEST_STAGES) || Math.min(3, Math.ceil(totalmem() / BYTES_PER_STAGE));

const groups = process.argv.slice(2);
const groupOf = (file: string) => file.split('/')[0];
const chosen = readdirSync(packagePath('test'), { recursive: true })
  .filter((file) => file.endsWith('.test.ts') && (groups.length === 0 || groups.includes(groupOf(file))))
  .sort();
const unknown = groups.find((group) => !chosen.some((file) => groupOf(file) === group));
if (unknown) throw new Error(`There are no tests in test/${unknown}.`);

const times: string[] = [];

async function timed(name: string, files: string[], env = {}) {
  const start = performance.now();
  const failures = await runAva(['--timeout=10m', ...files.map((file) => `test/${file}`)], env, `${name} › `);
  times.push(`${secondsSince(start)}  ${name}`);
  return failures;
}

async function onCluster(shape: Shape, files: string[]) {
  const failures: string[] = [];
  await withCluster(shape, async (env) => {
    for (const file of files)
      failures.push(...(await timed(`${file.replace('.test.ts', '')} on ${shape.version}`, [file], env)));
  }).catch((error) => failures.push(`Hadoop ${shape.version}: ${messageOf(error)}`));
  return failures;
}

const start = performance.now();
const failures = await mapLimited(STAGES, STAGES_AT_ONCE, async (stage) => {
  const files = filesOf(stage, chosen);
  if (files.length === 0 || (stage.isExtra && groups.length === 0)) return [];
  return stage.cluster ? onCluster(stage.cluster, files) : timed(groupOf(files[0]), files);
});
console.log(`\n${times.join('\n')}\n${secondsSince(start)}  in all\n`);
conclude(failures.flat());
