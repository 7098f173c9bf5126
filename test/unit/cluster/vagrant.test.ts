import test from 'ava';
import { clusterSite, hostsFile, type Machine } from '../../../vagrant/provision/machines.ts';

const MACHINES: Machine[] = [
  { name: 'master', role: 'master', address: '192.0.2.10', memoryMb: 1024, cpus: 1 },
  { name: 'worker1', role: 'worker', address: '192.0.2.21', memoryMb: 1024, cpus: 1 },
];

test("a guest's own name leaves loopback, however often it is provisioned", (t) => {
  const hosts = hostsFile('127.0.0.1 localhost\n127.0.1.1\tworker1 worker1\n', MACHINES);
  t.is(hosts, '127.0.0.1 localhost\n192.0.2.10 master\n192.0.2.21 worker1\n');
  t.is(hostsFile(hosts, MACHINES), hosts);
});

test('one worker keeps one replica', (t) => {
  t.like(clusterSite(MACHINES)['hdfs-site.xml'], { 'dfs.replication': '1', 'dfs.http.address': '192.0.2.10:50070' });
});
