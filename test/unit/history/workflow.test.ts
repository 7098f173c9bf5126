import test from 'ava';
import { listText } from '../../../bridge/cli/output/job-text.ts';
import { JobConf } from '../../../bridge/hadoop/conf/job-conf.ts';
import { matches } from '../../../bridge/history/search.ts';
import { asStep } from '../../../bridge/job/workflow.ts';

const HIVE = 'hive_ada_20250131140500_0a1b2c3d-0000-4000-8000-000011223344';
const step = (name: string, properties: object) =>
  asStep(name, new JobConf(Object.entries(properties), { knowsNewNames: true }));

test('a step is named once by its aliases or its stage', (t) => {
  const hive = { 'mapreduce.workflow.id': HIVE, 'mapreduce.workflow.node.name': 'Stage-2' };
  t.deepEqual(step('nightly', hive), { name: 'nightly (Stage-2)', workflow: HIVE });
  t.is(step('SELECT 1 (Stage-2)', hive).name, 'SELECT 1 (Stage-2)');
  t.is(step('PigLatin:a.pig', { ...hive, 'pig.alias': '1-4,1-12,plays,top10' }).name, 'PigLatin:a.pig (plays,top10)');
  t.deepEqual(step('sort', {}), { name: 'sort' });
});

test("a workflow's steps are listed together, and found by the id that the list shows", (t) => {
  const jobs = [HIVE, undefined, HIVE].map((workflow, n) => ({ job: `job_1_${3 - n}`, state: 'succeeded', workflow }));
  t.regex(listText(jobs, 0), /WORKFLOW +NAME\njob_1_3 .* 11223344\njob_1_1 .* 11223344\njob_1_2 .* -$/);
  t.notRegex(listText([jobs[1]], 0), /WORKFLOW/);
  for (const filter of [{ workflow: '11223344' }, { text: '11223344' }])
    t.deepEqual(
      jobs.map((job) => matches(job, filter)),
      [true, false, true],
    );
});
