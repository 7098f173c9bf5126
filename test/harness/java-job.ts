import { mkdtempSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { packagePath } from '../../bridge/base/paths.ts';
import { fetchJars } from '../../bridge/toolchain/maven.ts';
import { profileOf } from '../../bridge/toolchain/profiles.ts';
import { prepareToolkit } from '../../bridge/toolchain/toolkit.ts';

const built = new Map<string, Promise<string>>();

async function build(folder: string, version: string): Promise<string> {
  const { jdk, classPath } = await prepareToolkit(profileOf(version), () => {});
  const classes = mkdtempSync(join(folder, 'classes-'));
  const sources = packagePath('test', 'fixtures', 'jobs');
  const flags = ['-J-XX:TieredStopAtLevel=1', '-nowarn', '-proc:none', '-encoding', 'UTF-8', '-d', classes];
  await execa(join(jdk.home, 'bin', 'javac'), [...flags, '-cp', classPath.join(delimiter), ...readdirSync(sources)], {
    cwd: sources,
  });
  await execa(join(jdk.home, 'bin', 'jar'), ['cf', `${classes}.jar`, '-C', classes, '.']);
  return `${classes}.jar`;
}

/** The jar of test/fixtures/jobs: MapReduce jobs that know nothing of the bridge. */
export function buildJavaJobs(folder: string, version: string): Promise<string> {
  const name = `${folder} ${version}`;
  const jar = built.get(name) ?? build(folder, version);
  built.set(name, jar);
  return jar;
}

/** The release's own, from Maven. */
export async function examplesJar(version: string): Promise<string> {
  const name = profileOf(version).family.knowsNewNames ? 'hadoop-mapreduce-examples' : 'hadoop-examples';
  const set = {
    name: `${name}-${version}`,
    artifacts: [`org.apache.hadoop:${name}:${version}`],
    unwantedJars: [],
    alone: true,
  };
  return (await fetchJars(set, () => {}))[0];
}
