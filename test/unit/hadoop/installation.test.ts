import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { packagePath } from '../../../bridge/base/paths.ts';
import { Helper } from '../../../bridge/hadoop/client/helper.ts';
import { findCommands, streamingJarOf } from '../../../bridge/hadoop/client/installation.ts';
import { profileOf } from '../../../bridge/toolchain/profiles.ts';
import { prepareToolkit, toolkitClient } from '../../../bridge/toolchain/toolkit.ts';
import { scratchFolder } from '../../harness/driver.ts';

function folderWith(t, files: Record<string, string>) {
  const folder = scratchFolder('installation');
  t.teardown(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: 0o755 });
  }
  return folder;
}

const LAYOUTS = {
  'Apache 2 and 3': ['h/bin/hadoop', 'h/share/hadoop/tools/lib/hadoop-streaming-3.3.5.jar'],
  'Apache 1': ['h/bin/hadoop', 'h/contrib/streaming/hadoop-streaming-1.2.1.jar'],
  'packages under /usr': ['usr/bin/hadoop', 'usr/lib/hadoop-mapreduce/hadoop-streaming.jar'],
  'a folder for each part': ['3.1/hadoop/bin/hadoop', '3.1/hadoop-mapreduce/hadoop-streaming-3.1.1.3.1.4.0-315.jar'],
};

for (const [layout, [command, jar]] of Object.entries(LAYOUTS)) {
  test(`Streaming's jar is found through a link: ${layout}`, (t) => {
    const folder = folderWith(t, { [command]: '', [jar]: '', [jar.replace('.jar', '-sources.jar')]: '' });
    symlinkSync(join(folder, command), join(folder, 'link'));
    t.is(streamingJarOf({ command: join(folder, 'link'), streamingJar: '' }), join(folder, jar));
  });
}

test('the stand-in is not taken for the site', (t) => {
  const folder = folderWith(t, { 'real/yarn': '', 'ours/other': '' });
  symlinkSync(packagePath('dist', 'bin', 'mrbridge-hadoop'), join(folder, 'ours', 'yarn'));
  t.is(findCommands('yarn', [join(folder, 'ours'), join(folder, 'real')])[0], join(folder, 'real', 'yarn'));
});

test('the probe passes a real Hadoop, and names what a changed one lacks', async (t) => {
  const toolkit = await prepareToolkit(profileOf('1.2.1'), () => {});
  const missingApi = (first: string[], about: string) => {
    const changed = { ...toolkit, classPath: [...first, ...toolkit.classPath], sharingFlags: [] };
    return new Helper(async () => toolkitClient(changed, '.')).ask('missingApi', { about });
  };
  t.deepEqual([await missingApi([], 'job'), await missingApi([], 'plugin')], ['', '']);
  const folder = folderWith(t, { 'Progress.java': 'package org.apache.hadoop.util; public class Progress {}' });
  await execa(join(toolkit.jdk.home, 'bin', 'javac'), ['-d', '.', 'Progress.java'], { cwd: folder });
  t.is(await missingApi([folder], 'job'), 'org.apache.hadoop.util.Progress.addPhase');
});
