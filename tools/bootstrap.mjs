// Makes a fresh clone ready: checks the prerequisites, installs the dependencies and builds.
import { spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';

function need(met, advice) {
  if (met) return;
  console.error(advice);
  process.exit(1);
}

const runs = (program, flag) => spawnSync(program, [flag], { stdio: 'ignore' }).status === 0;
const [major, minor] = process.versions.node.split('.').map(Number);
const javac = process.env.JAVA_HOME ? join(process.env.JAVA_HOME, 'bin', 'javac') : 'javac';

need(major > 20 || (major === 20 && minor >= 19), 'Node 20.19 or later is needed. Install it from https://nodejs.org.');
need(runs(javac, '-version'), 'JDK 17 is needed. Install it (Debian or Ubuntu: apt install openjdk-17-jdk-headless).');
need(runs('mvn', '-version'), 'Maven is needed. Install it (Debian or Ubuntu: apt install maven).');

const installed = 'node_modules/.package-lock.json';
const stale = !existsSync(installed) || statSync(installed).mtimeMs < statSync('package-lock.json').mtimeMs;
if (stale) {
  const { status } = spawnSync('npm', ['ci', '--include=dev', '--ignore-scripts'], { stdio: 'inherit' });
  need(status === 0, 'The dependencies could not be installed. See the message from npm above.');
}
await import('./build.mjs');
