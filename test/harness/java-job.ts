import { mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { packagePath } from '../../bridge/base/paths.ts';
import { prepareToolkit } from '../../bridge/hadoop/toolkit.ts';
import { profileOf } from '../../bridge/hadoop/versions.ts';

/** Builds test/fixtures/WordCount.java, a MapReduce job that knows nothing of the bridge, and returns its jar. */
export async function buildJavaJob(folder: string, version: string): Promise<string> {
  const { jdk, classPath } = await prepareToolkit(profileOf(version), () => {});
  const classes = join(folder, 'classes');
  const jar = join(folder, 'word-count.jar');
  mkdirSync(classes, { recursive: true });
  const source = packagePath('test', 'fixtures', 'WordCount.java');
  await execa(join(jdk.home, 'bin', 'javac'), [
    '-nowarn',
    '-proc:none',
    '-cp',
    classPath.join(delimiter),
    '-d',
    classes,
    source,
  ]);
  await execa(join(jdk.home, 'bin', 'jar'), ['cfe', jar, 'WordCount', '-C', classes, '.']);
  return jar;
}
