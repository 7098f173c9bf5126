import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { cachedFolder } from '../../bridge/base/files.ts';
import { cachePath, packagePath } from '../../bridge/base/paths.ts';
import { findJdk } from '../../bridge/toolchain/jdk.ts';
import { fetchJars } from '../../bridge/toolchain/maven.ts';
import { profileOf } from '../../bridge/toolchain/profiles.ts';

const SOURCES = packagePath('test', 'fixtures', 'jobs');
const JAR = 'jobs.jar';
const sourceOf = (file: string) => readFileSync(join(SOURCES, file), 'utf8');

async function build(folder: string, version: string) {
  const jars = await fetchJars({ name: `hadoop-${version}`, ...profileOf(version) }, () => {});
  const classes = join(folder, 'classes');
  const tool = (name: string, ...args: string[]) =>
    execa(join(findJdk().home, 'bin', name), ['-J-XX:TieredStopAtLevel=1', ...args], { cwd: SOURCES });
  const flags = ['-nowarn', '-proc:none', '-encoding', 'UTF-8', '-d', classes];
  await tool('javac', ...flags, '-cp', jars.join(delimiter), ...readdirSync(SOURCES));
  await tool('jar', 'cf', join(folder, JAR), '-C', classes, '.');
}

const built = new Map<string, Promise<string>>();

/** The jar of test/fixtures/jobs: MapReduce jobs that know nothing of the bridge. */
export async function buildJavaJobs(version: string): Promise<string> {
  const inputs = [findJdk().version, ...readdirSync(SOURCES).map(sourceOf)];
  const folder = cachePath(
    `test-jobs-${version}-${createHash('sha256').update(inputs.join()).digest('hex').slice(0, 12)}`,
  );
  const building = built.get(folder) ?? cachedFolder(folder, (temporary) => build(temporary, version));
  built.set(folder, building);
  return join(await building, JAR);
}

/** The source of one of those jobs, and of the others that it names. Nothing for any other word. */
export function sourcesOf(mainClass: string): string[] {
  const files = readdirSync(SOURCES).sort();
  if (!files.includes(`${mainClass}.java`)) return [];
  const own = sourceOf(`${mainClass}.java`);
  return files.filter((file) => own.includes(file.replace('.java', ''))).map(sourceOf);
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
