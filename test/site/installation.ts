import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { packagePath } from '../../bridge/base/paths.ts';
import { profileOf } from '../../bridge/hadoop/versions.ts';
import { findJdk } from '../../bridge/toolchain/jdk.ts';
import { fetchJars } from '../../bridge/toolchain/maven.ts';

/** Maven has no scripts. This one treats its environment as Apache's does. */
const HADOOP = `#!/bin/bash
root=$(dirname "$(dirname "$(realpath "$0")")")
if [ "$1" = --config ]; then HADOOP_CONF_DIR=$2; shift 2; fi
conf=\${HADOOP_CONF_DIR:-$root/etc/hadoop}
source "$conf/hadoop-env.sh"
path="$conf:$root/share/hadoop/lib/*:$HADOOP_CLASSPATH"
declare -A mains=([jar]=util.RunJar [fs]=fs.FsShell [version]=util.VersionInfo)
if [ "$1" = classpath ]; then echo "$path"; exit; fi
main=\${mains[$1]:+org.apache.hadoop.\${mains[$1]}}
exec "$JAVA_HOME/bin/java" $HADOOP_OPTS $HADOOP_CLIENT_OPTS -cp "$path" "\${main:-$1}" "\${@:2}"
`;

function link(file: string, folder: string) {
  mkdirSync(folder, { recursive: true });
  symlinkSync(file, join(folder, basename(file)));
}

/** Lays a release out as a site installs it, in `root`. */
export async function installHadoop(root: string, version: string) {
  const profile = profileOf(version);
  const history = `org.apache.hadoop:hadoop-mapreduce-client-hs:${version}`;
  const jars = await fetchJars({ name: `hadoop-${version}`, ...profile }, console.log);
  jars.push(
    ...(await fetchJars(
      { name: `history-${version}`, artifacts: [history], unwantedJars: [], alone: true },
      console.log,
    )),
  );
  for (const jar of jars)
    link(jar, join(root, 'share/hadoop', /hadoop-streaming[^/]*$/.test(jar) ? 'tools/lib' : 'lib'));
  mkdirSync(join(root, 'bin'));
  writeFileSync(join(root, 'bin', 'hadoop'), HADOOP, { mode: 0o755 });

  const { home } = findJdk();
  const standIn = packagePath('test', 'fixtures', 'site', 'SecureIOUtils.java');
  const classPath = join(dirname(jars[0]), '*');
  await execa(join(home, 'bin', 'javac'), [
    '-proc:none',
    '-cp',
    classPath,
    '-d',
    join(root, 'without-native'),
    standIn,
  ]);

  // What a gateway and a worker have on their PATH.
  const programs = join(root, 'programs');
  for (const name of readdirSync('/usr/bin'))
    if (!/^(node|np[mx]|mvn|java|jar)/.test(name)) link(`/usr/bin/${name}`, programs);
  return { command: join(root, 'bin', 'hadoop'), javaHome: home, jvmFlags: profile.jvmFlags, programs };
}
