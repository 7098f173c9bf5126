// The variables by which Hadoop's scripts put the hook into a JVM. Hook.java is the other side.

import { delimiter } from 'node:path';
import { BridgeError } from '../../base/errors.ts';
import { packagePath } from '../../base/paths.ts';
import { shellWord } from '../../base/shell.ts';
import { isBefore } from '../../hadoop/versions.ts';

const JAR = packagePath('dist', 'java', 'mrbridge-hook.jar');

/** It goes last, so that the order of all else stays as it was. */
type Addition = [variable: string, separator: string, value: string];

/** `version` is empty if it is not known. `options` are the variables of the JVM's options. */
function additions(version: string, options: string[]): Addition[] {
  const needsAgent = version !== '' && isBefore(version, '2.8');
  const classPath: Addition = ['HADOOP_CLASSPATH', delimiter, JAR];
  const agent = `-javaagent:${JAR}${needsAgent ? '=now' : ''}`;
  // The scripts split options at spaces, and the JVM splits this one at its equals sign.
  if (!/[\s=]/.test(JAR)) return [classPath, ...options.map((name): Addition => [name, ' ', agent])];
  if (!needsAgent) return [classPath];
  throw new BridgeError(
    'BAD_CONFIG',
    `Hadoop ${version} cannot load ${JAR}. Install mrbridge on a path with no space.`,
  );
}

/** For this process, and so for the command that it starts. */
export function setHookVariables(version: string, options: string[]): void {
  process.env.MRBRIDGE_CLIENT_NODE = process.execPath;
  for (const [name, separator, value] of additions(version, options))
    process.env[name] = [process.env[name], value].filter(Boolean).join(separator);
}

/** For a shell or for hadoop-env.sh. A JVM does not start without its agent, so they outlive the package safely. */
export function hookLines(version: string): string {
  const appended = additions(version, ['HADOOP_CLIENT_OPTS']).map(
    ([name, separator, value]) => `  export ${name}="\${${name}:+$${name}${separator}}"${shellWord(value)}`,
  );
  const node = `  export MRBRIDGE_CLIENT_NODE=${shellWord(process.execPath)}`;
  return [`if [ -r ${shellWord(JAR)} ]; then`, node, ...appended, 'fi'].join('\n');
}
