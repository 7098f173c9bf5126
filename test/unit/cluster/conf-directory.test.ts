import test from 'ava';
import { clusterConfOf } from '../../../bridge/cluster/attach/conf-directory.ts';

const CLASSIC = { 'fs.default.name': 'hdfs://nn:9000/', 'mapred.job.tracker': 'jt:9001' };
const YARN = { 'fs.defaultFS': 'hdfs://nn', 'mapreduce.framework.name': 'yarn' };
const read = (properties: Record<string, string>) => clusterConfOf('/conf', properties);

test("missing addresses take Hadoop's defaults", (t) => {
  t.like(read(CLASSIC), {
    family: { folder: 'classic' },
    nameNode: 'nn:9000',
    nameNodeWeb: 'http://nn:50070',
    master: 'jt:9001',
  });
  t.like(read({ ...YARN, 'yarn.resourcemanager.hostname': 'rm' }), {
    family: { folder: 'yarn' },
    nameNode: 'nn:8020',
    nameNodeWeb: 'http://nn:9870',
    master: 'http://rm:8088',
  });
});

test('a web address on every interface takes the host of the IPC address', (t) => {
  t.is(read({ ...CLASSIC, 'dfs.http.address': '0.0.0.0:70' }).nameNodeWeb, 'http://nn:70');
  const manager = { 'yarn.resourcemanager.address': 'rm:8032', 'yarn.resourcemanager.webapp.address': '0.0.0.0:88' };
  t.is(read({ ...YARN, ...manager }).master, 'http://rm:88');
});

test('a cluster that serves only HTTPS is asked over it', (t) => {
  t.is(read({ ...YARN, 'dfs.http.policy': 'HTTPS_ONLY' }).nameNodeWeb, 'https://nn:9871');
});

test('variables are filled in, and an unknown one is named', (t) => {
  t.is(read({ ...CLASSIC, head: 'm1', 'mapred.job.tracker': '${head}:9001' }).master, 'm1:9001');
  t.throws(() => read({ ...CLASSIC, 'mapred.job.tracker': '${head}:9001' }), { message: /\$\{head\}/ });
});

test('what mrbridge cannot use is refused with the reason', (t) => {
  t.throws(() => read({ ...CLASSIC, 'hadoop.security.authentication': 'Kerberos' }), { message: /Kerberos/ });
  t.throws(() => read({}), { message: /needs HDFS/ });
  t.throws(() => read({ ...CLASSIC, 'mapred.job.tracker': 'local' }), { message: /names no cluster/ });
  t.throws(() => read({ ...YARN, 'dfs.ha.namenodes.nn': 'a,b' }), { message: /standby/ });
});
