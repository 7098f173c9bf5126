import test from 'ava';
import { execa } from 'execa';
import { packagePath } from '../../../bridge/base/paths.ts';
import { profileOf } from '../../../bridge/toolchain/profiles.ts';
import { prepareToolkit, toolkitClient } from '../../../bridge/toolchain/toolkit.ts';

test("a property given by its old name wins over the new name's default, as it does in the tasks", async (t) => {
  const client = toolkitClient(await prepareToolkit(profileOf('3.3.5'), () => {}), '.');
  const { program, args } = client(packagePath('test', 'fixtures', 'ResolveNames.java'), [
    'mapred.compress.map.output',
    'true',
    'mapreduce.map.output.compress',
  ]);
  t.is((await execa(program, args.slice(args.indexOf('-cp')))).stdout, 'true');
});
