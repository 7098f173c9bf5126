// Runs as root in a guest, from the staged package: guest.js install|start MACHINE
// Both steps can be repeated, and keep the data of HDFS and Kafka.

import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { BridgeError } from '../../bridge/base/errors.ts';
import { writeAtomically } from '../../bridge/base/files.ts';
import { packagePath } from '../../bridge/base/paths.ts';
import { until } from '../../bridge/base/waiting.ts';
import { SERVICE_HOME, SERVICE_USER } from '../../bridge/cluster/attach/changes.ts';
import { unitFile, unitText } from '../../bridge/cluster/attach/systemd.ts';
import { writeConf } from '../../bridge/cluster/local/hadoop-services.ts';
import { writeClusterFile } from '../../bridge/config/cluster-file.ts';
import { PRIVATE_FILE } from '../../bridge/config/home.ts';
import { DAEMON_KEY } from '../../bridge/config/keys.ts';
import { findJdk } from '../../bridge/toolchain/jdk.ts';
import { clusterSettings, clusterSite, hostsFile, PROFILE } from './machines.ts';
import { runScript } from './script.ts';
import {
  CONF,
  type Guest,
  type GuestService,
  HADOOP,
  type Manifest,
  PACKAGE,
  STAGED_KEYS,
  servicesOf,
} from './services.ts';

const ACCOUNTS = [HADOOP, { user: SERVICE_USER, home: SERVICE_HOME }];
/** Long, because a provider may still be bringing up the machine that a service waits for. */
const START_MS = 300_000;
const POLL_MS = 1000;
const SHOWN_LINES = 30;

async function install(guest: Guest): Promise<void> {
  const services = servicesOf(guest);
  // Their jars are about to be replaced. The first time, there is no such unit to stop.
  await execa('systemctl', ['stop', ...services.map(({ name }) => name)], { reject: false });
  writeFileSync('/etc/hosts', hostsFile(readFileSync('/etc/hosts', 'utf8'), guest.machines));

  // A copy, since the services start at boot, before Vagrant has shared any folder.
  rmSync(PACKAGE, { recursive: true, force: true });
  mkdirSync(dirname(PACKAGE), { recursive: true });
  await execa('cp', ['-R', packagePath(), PACKAGE]);
  rmSync(join(PACKAGE, STAGED_KEYS), { recursive: true });
  await execa('chmod', ['-R', 'a+rX', PACKAGE]);

  const clientConf = join(CONF, 'client');
  writeConf(clientConf, PROFILE.family, [clusterSite(guest.machines)]);
  writeClusterFile(SERVICE_HOME, { settings: clusterSettings(guest.machines, clientConf) });
  if (guest.self.role === 'master')
    writeAtomically(
      join(SERVICE_HOME, DAEMON_KEY),
      readFileSync(packagePath(STAGED_KEYS, DAEMON_KEY), 'utf8'),
      PRIVATE_FILE,
    );
  for (const service of services) {
    await service.prepare?.();
    writeFileSync(unitFile(service), unitText(service));
  }
  for (const { user, home } of ACCOUNTS) {
    const { failed: absent } = await execa('id', [user], { reject: false });
    if (absent) await execa('useradd', ['--system', '--user-group', '--home-dir', home, user]);
    mkdirSync(home, { recursive: true });
    await execa('chown', ['-R', `${user}:`, home]);
  }
  await execa('systemctl', ['daemon-reload']);
}

async function startService({ name, ready }: GuestService): Promise<void> {
  const since = `--since=@${Math.floor(Date.now() / 1000)}`;
  const log = async (): Promise<string> => (await execa('journalctl', ['--unit', name, since, '--output=cat'])).stdout;
  await execa('systemctl', ['enable', name]);
  await execa('systemctl', ['restart', name]);
  if (ready && !(await until(START_MS, async () => ready.test(await log()), POLL_MS))) {
    const tail = (await log()).split('\n').slice(-SHOWN_LINES).join('\n');
    const next = `Check that the broker and the master are up, and see "journalctl -u ${name}" on this guest.`;
    throw new BridgeError('CLUSTER_FAILED', `${name} was not ready in ${START_MS / 1000} s:\n${tail}\n${next}`);
  }
  console.log(`${name} is ${ready ? 'up' : 'starting'}`);
}

await runScript(async ([step, name]) => {
  const manifest: Manifest = JSON.parse(readFileSync(packagePath('manifest.json'), 'utf8'));
  const self = manifest.machines.find((machine) => machine.name === name);
  if (!self)
    throw new BridgeError('BAD_CONFIG', `${name} is not in the staged files. Run "vagrant reload --provision".`);
  const guest = { ...manifest, self, jdk: findJdk() };
  if (step === 'install') await install(guest);
  else for (const service of servicesOf(guest)) await startService(service);
});
