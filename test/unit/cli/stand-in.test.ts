import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { packagePath } from '../../../bridge/base/paths.ts';
import { scratch } from '../config/scratch.ts';

const HOOK = packagePath('dist', 'java', 'mrbridge-hook.jar');
const TELLS_ALL = `#!/bin/sh
printf '%s\\n' "$$" "$HADOOP_CLASSPATH" "$HADOOP_CLIENT_OPTS" "$BRIDGE_HOOK_OFF"; printf '%s\\n' "$@"; cat; exit 7
`;

/** Runs a script in which `hadoop` is the stand-in, and the site's is next on the PATH. */
async function standIn(t, script: string, version?: string) {
  const root = scratch(t, { 'site/hadoop': TELLS_ALL });
  const command = join(root, 'site', 'hadoop');
  chmodSync(command, 0o755);
  mkdirSync(join(root, 'links'));
  symlinkSync(packagePath('dist', 'bin', 'mrbridge-hadoop'), join(root, 'links', 'hadoop'));
  const settings = { 'cluster.id': 'c', 'hadoop.version': version, 'hadoop.command': command, 'hadoop.conf': '/conf' };
  const MRBRIDGE_HOME = scratch(t, version ? { 'cluster.json': JSON.stringify({ format: 2, settings }) } : {});
  const PATH = [join(root, 'links'), dirname(command), dirname(process.execPath), '/usr/bin', '/bin'].join(':');
  const env = { PATH, MRBRIDGE_HOME, MRBRIDGE_SITE: root, CLI: packagePath('dist', 'bin', 'mrbridge.js') };
  const child = execa('sh', ['-c', script], { env, extendEnv: false, reject: false, input: 'in', encoding: 'latin1' });
  const { stdout, stderr, exitCode } = await child;
  const [pid, classPath, options, off, ...words] = stdout.split('\n');
  return { isSameProcess: Number(pid) === child.pid, classPath, options, off, words, stderr, exitCode };
}

test("it becomes the site's command, with the same bytes, input and status, for one who has not attached", async (t) => {
  t.like(await standIn(t, `exec hadoop fs -ls "$(printf 'a\\377 $b')" ''`), {
    isSameProcess: true,
    words: ['fs', '-ls', 'a\xff $b', '', 'in'],
    stderr: '',
    exitCode: 7,
  });
});

test('a slip in a setting stops no command of Hadoop, which still goes to the attached cluster', async (t) => {
  const { words, stderr } = await standIn(t, 'MRBRIDGE_SHUFLE=pull hadoop --loglevel DEBUG fs -ls', '3.3.5');
  t.deepEqual([words, stderr], [['--config', '/conf', '--loglevel', 'DEBUG', 'fs', '-ls', 'in'], '']);
});

test("the hook goes behind the user's own class path and options", async (t) => {
  const own = 'export HADOOP_CLASSPATH=a.jar HADOOP_CLIENT_OPTS=-Xmx1g;';
  const expected = { classPath: `a.jar:${HOOK}`, options: `-Xmx1g -javaagent:${HOOK}`, off: '' };
  t.like(await standIn(t, `${own} hadoop Driver`, '3.3.5'), expected);
  t.like(await standIn(t, `${own} eval "$(node $CLI env)"; $MRBRIDGE_SITE/site/hadoop Driver`, '3.3.5'), expected);
  t.like(await standIn(t, 'hadoop jar a.jar', '2.7.7'), { classPath: HOOK, options: `-javaagent:${HOOK}=now` });
});

test('a driver on stock keeps the hook, for the journal, unless that is switched off too', async (t) => {
  t.like(await standIn(t, 'MRBRIDGE_SHUFFLE=stock hadoop jar a.jar', '3.3.5'), {
    classPath: HOOK,
    off: '',
    stderr: '',
  });
  t.like(await standIn(t, 'BRIDGE_HOOK_OFF=true hadoop jar a.jar', '3.3.5'), {
    classPath: '',
    off: 'true',
    stderr: 'Shuffle: stock',
  });
});
