import { createHash } from 'node:crypto';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findOnPath } from '../base/environment.ts';
import { BridgeError } from '../base/errors.ts';
import { cachedFolder } from '../base/files.ts';
import { cachePath } from '../base/paths.ts';

export interface JarSet {
  name: string;
  artifacts: string[];
  unwantedJars: string[];
  /** Leaves out what the artifacts depend on. */
  alone?: boolean;
  /** Or only these, as GROUP:ARTIFACT. */
  excluded?: string[];
  /** A POM whose versions of those dependencies hold, in place of the nearest that Maven finds. */
  versionsFrom?: string;
}

const PROGRESS_EVERY = 25;

function dependency(artifact: string, more: string): string {
  const [group, name, version] = artifact.split(':');
  return `<dependency><groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>${more}</dependency>`;
}

function pom({ artifacts, alone, excluded = [], versionsFrom }: JarSet): string {
  // Early releases of Hadoop 2 ask for the JDK's tools.jar, which has not existed since Java 9.
  const each = (alone ? ['*:*'] : ['jdk.tools:*', ...excluded]).map((name) =>
    name.replace(/(.*):(.*)/, '<exclusion><groupId>$1</groupId><artifactId>$2</artifactId></exclusion>'),
  );
  const exclusions = `<exclusions>${each.join('')}</exclusions>`;
  const dependencies = artifacts.map((artifact) => dependency(artifact, exclusions));
  const managed = versionsFrom ? dependency(versionsFrom, '<type>pom</type><scope>import</scope>') : '';
  return `<project><modelVersion>4.0.0</modelVersion><groupId>org.mrbridge</groupId><artifactId>jars</artifactId>
<version>1</version><dependencyManagement><dependencies>${managed}</dependencies></dependencyManagement>
<dependencies>${dependencies.join('\n')}</dependencies></project>`;
}

async function download(set: JarSet, folder: string, say: (line: string) => void): Promise<void> {
  if (!findOnPath('mvn')) {
    throw new BridgeError(
      'MISSING_PREREQUISITE',
      'Maven was not found. Install it (Debian or Ubuntu: apt install maven).',
    );
  }
  say(`Fetching ${set.name} with Maven; this happens once.`);
  writeFileSync(join(folder, 'pom.xml'), pom(set));
  const { execa } = await import('execa');
  const args = ['--batch-mode', 'dependency:copy-dependencies', '-DoutputDirectory=.'];
  const maven = execa('mvn', args, { cwd: folder, reject: false });
  let files = 0;
  for await (const line of maven) {
    if (line.includes('Downloaded from') && ++files % PROGRESS_EVERY === 0) say(`  ${set.name}: ${files} files`);
  }
  const { failed, stdout, stderr } = await maven;
  if (failed) {
    const cause = /^\[ERROR\] (.+)/m.exec(stdout)?.[1] ?? stderr;
    const next = 'Check the network and the mirror in ~/.m2/settings.xml, then try again.';
    throw new BridgeError('MISSING_PREREQUISITE', `Maven could not fetch ${set.name}: ${cause}\n${next}`);
  }
  for (const name of readdirSync(folder))
    if (set.unwantedJars.some((start) => name.startsWith(start))) rmSync(join(folder, name));
}

/** The paths of a set's jars, in a fixed order, fetched through the user's Maven settings on first use. */
export async function fetchJars(set: JarSet, say: (line: string) => void): Promise<string[]> {
  const digest = createHash('sha256')
    .update(set.artifacts.concat(set.versionsFrom ?? []).join())
    .digest('hex')
    .slice(0, 8);
  const folder = await cachedFolder(cachePath(`${set.name}-${digest}`), (temporary) => download(set, temporary, say));
  return readdirSync(folder)
    .filter((name) => name.endsWith('.jar'))
    .sort()
    .map((name) => join(folder, name));
}
