import test from 'ava';
import { execa } from 'execa';
import { packagePath } from '../../../bridge/base/paths.ts';
import { profileOf } from '../../../bridge/toolchain/profiles.ts';
import { prepareToolkit, toolkitClient } from '../../../bridge/toolchain/toolkit.ts';

const SOUND = /^null$/;
const JOBS = {
  'all add up, with a hash that wraps': ['2 0_3-4294967295_5-6 1_2-7_5-6', SOUND],
  'no records at all': ['1 0_0-0_0-0', SOUND],
  'more records than an int holds': ['2 0_3000000000-1_6000000000-2 1_3000000000-1_6000000000-2', SOUND],
  'nobody has committed': ['2', /for 2 reducers and Hadoop ran 0/],
  'the master ran fewer reducers': [
    '3 0_3-1_5-3 1_2-2_5-3',
    /\[UNACCOUNTED reducers=2\].*for 3 reducers and Hadoop ran 2/,
  ],
  'the master ran more': ['1 0_3-1_3-1 1_0-0_3-1', SOUND],
  'a record is missing': ['2 0_3-1_6-3 1_2-2_6-3', /the 5 records .* are not those/],
  'a record is another': ['2 0_3-1_5-4 1_2-2_5-4', /the 5 records .* are not those/],
  'a map changed between two reducers': ['2 0_3-1_5-4 1_2-2_5-9', /wrote other records/],
  'a map changed, but not for the reducer that had committed': ['2 0_3-1_5-4 1_2-2_5-3', SOUND],
  'a reducer committed twice over other input': ['1 0_3-1_3-1 0_3-2_3-2', /two different inputs/],
  'a new master has run a reducer again, over other input': ['1 0_3-1_3-1_0 0_3-2_3-2_1', SOUND],
  'but not another that had read the old input': ['2 0_3-1_5-3_0 1_2-2_5-3_0 0_3-7_5-6_1', /wrote other records/],
  'Hadoop has given a reducer up': ['2 0 1 0_3-1_5-3', /\[UNACCOUNTED\].*1 reducers have not read/],
  'one has never run': ['2 0_3-1_5-3', /for 2 reducers and Hadoop ran 1/],
};

test('a job may commit only if its accounts add up', async (t) => {
  const client = toolkitClient(await prepareToolkit(profileOf('1.2.1'), () => {}), '.');
  const program = packagePath('test', 'fixtures', 'shuffle', 'AddAccounts.java');
  const { program: java, args } = client(
    program,
    Object.values(JOBS).map(([job]) => job),
  );
  const { stdout } = await execa(java, args.slice(args.indexOf('-cp')), {
    lines: true,
  });
  for (const [i, [title, [, fault]]] of Object.entries(JOBS).entries()) t.regex(stdout[i], fault, title);
});
