import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { findJdk } from '../../bridge/toolchain/jdk.ts';
import { fetchJars } from '../../bridge/toolchain/maven.ts';
import { profileOf } from '../../bridge/toolchain/profiles.ts';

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
exec "$JAVA_HOME/bin/java" $HADOOP_OPTS $HADOOP_CLIENT_OPTS -cp "$ARCHIVED_JARS$path" "\${main:-$1}" "\${@:2}"
`;

function link(file: string, folder: string) {
  mkdirSync(folder, { recursive: true });
  symlinkSync(file, join(folder, basename(file)));
}

/** Lays a release out as a site installs it, in `root`. Returns its command. */
export async function installHadoop(root: string, version: string, moreJars: string[] = []) {
  const jars = await fetchJars({ name: `hadoop-${version}`, ...profileOf(version) }, console.log);
  for (const jar of [...jars, ...moreJars])
    link(jar, join(root, 'share/hadoop', /hadoop-streaming[^/]*$/.test(jar) ? 'tools/lib' : 'lib'));
  mkdirSync(join(root, 'bin'));
  writeFileSync(join(root, 'bin', 'hadoop'), HADOOP, { mode: 0o755 });
  return join(root, 'bin', 'hadoop');
}

/** As on many a site, it overwrites the user's class path. A class archive fits only if its jars come first. */
export function writeHadoopEnv(conf: string, flags: string[], archivedJars = '') {
  const lines = [`JAVA_HOME=${findJdk().home}`, `HADOOP_OPTS="${flags.join(' ')}"`, 'HADOOP_CLASSPATH=/opt/codecs.jar'];
  if (archivedJars) lines.push(`ARCHIVED_JARS='${archivedJars}:'`);
  writeFileSync(join(conf, 'hadoop-env.sh'), `${lines.join('\n')}\n`);
}

/** A folder for the PATH of a gateway or a worker: the system's programs, less Node, Maven and the JDK. */
export function plainPrograms(folder: string) {
  for (const name of readdirSync('/usr/bin'))
    if (!/^(node|np[mx]|mvn|java|jar)/.test(name)) link(`/usr/bin/${name}`, folder);
  return folder;
}
