import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { judgeControlPlane } from '../../../bridge/cluster/doctor/control-checks.ts';
import type { Finding } from '../../../bridge/cluster/doctor/finding.ts';
import { judgeWorkers, parseReports, probeScript } from '../../../bridge/cluster/doctor/worker-probe.ts';
import { installKillGuard } from '../../../bridge/cluster/kill-guard.ts';

const SETTINGS = {
  node: 'node',
  'node.ship': false,
  'kafka.brokers': [],
  jobtracker: 'm:9001',
  'daemon.address': 'm:8470',
  'cluster.id': 'ours',
};
const statuses = (findings: Finding[]) => findings.map(({ check, status }) => `${check} ${status}`);

test('the probe reports on Node, kill and each broker', async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'mrbridge-doctor-'));
  t.teardown(() => rmSync(folder, { recursive: true }));
  const broker = createServer((socket) => socket.destroy());
  await once(broker.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${(broker.address() as AddressInfo).port}`;
  const probe = async (node: string) => {
    const script = probeScript({ ...SETTINGS, node, 'kafka.brokers': [address] }, 0);
    const env = { PATH: `${folder}:${process.env.PATH}`, slave_host_name: 'w1' };
    return parseReports((await execa('bash', ['-c', script], { env, input: '' })).stdout);
  };
  installKillGuard(folder);
  t.deepEqual(await probe(process.execPath), [{ host: 'w1', node: process.version, kill: 'safe', unreachable: [] }]);

  await once(broker.close(), 'close');
  writeFileSync(join(folder, 'kill'), '#!/bin/sh\nexit 0\n');
  t.deepEqual(await probe("it's absent"), [{ host: 'w1', node: '', kill: 'hazard', unreachable: [address] }]);
});

test('each failure names only the workers that have it', (t) => {
  const findings = judgeWorkers(SETTINGS, parseReports('a\tv20.15.0\tsafe\t\nb\tv20.14.9\thazard\tk:1,\n'), 3);
  t.deepEqual(statuses(findings), ['workers note', 'worker-node failed', 'worker-kafka failed', 'worker-kill failed']);
  t.regex(findings[1].detail, / on b \(v20\.14\.9\)\.$/);
});

test('a shipped Node needs none on the workers, and YARN has no kill hazard', (t) => {
  const findings = judgeWorkers({ ...SETTINGS, 'node.ship': true, jobtracker: '' }, parseReports('a\t\thazard\t\n'), 1);
  t.deepEqual(statuses(findings), ['workers ok', 'worker-node ok', 'worker-kafka ok']);
});

test('an absent control plane is a note, and an unwell daemon a failure', (t) => {
  const view = { cluster: 'ours', ready: true, pluginConnected: false, nodes: [{}] };
  t.deepEqual(statuses(judgeControlPlane(SETTINGS, undefined, 2)), ['daemon note']);
  t.deepEqual(statuses(judgeControlPlane(SETTINGS, { ...view, cluster: 'theirs' }, 2)), ['daemon note']);
  t.deepEqual(statuses(judgeControlPlane(SETTINGS, view, 2)), ['daemon ok', 'relays note', 'plugin note']);
  t.is(judgeControlPlane(SETTINGS, { ...view, ready: false }, 2)[0].status, 'failed');
});
