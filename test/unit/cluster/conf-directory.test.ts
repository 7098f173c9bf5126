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

test('Hadoop 2 has other default ports', (t) => {
  t.is(clusterConfOf('/conf', YARN, '2.6.0-cdh5.16.2').nameNodeWeb, 'http://nn:50070');
});

test('Kerberos, every master and the history server are found', (t) => {
  const site = {
    ...YARN,
    'hadoop.security.authentication': 'Kerberos',
    'dfs.ha.namenodes.nn': 'a, b',
    'dfs.namenode.http-address.nn.a': 'head1:70',
    'dfs.namenode.rpc-address.nn.b': 'head2:8020',
    'yarn.resourcemanager.ha.enabled': 'TRUE',
    'yarn.resourcemanager.ha.rm-ids': 'x,y',
    'yarn.resourcemanager.hostname.x': 'head1',
    'yarn.resourcemanager.webapp.address.y': 'head2:88',
    'mapreduce.jobhistory.address': 'head3:10020',
  };
  t.like(read(site), {
    kerberos: true,
    nameNodeWeb: 'http://head1:70,http://head2:9870',
    master: 'http://head1:8088,http://head2:88',
    history: 'http://head3:19888',
  });
  t.like(read(YARN), { kerberos: false, history: undefined });
});

test('variables are filled in, and an unknown one is named', (t) => {
  t.is(read({ ...CLASSIC, head: 'm1', 'mapred.job.tracker': '${head}:9001' }).master, 'm1:9001');
  t.throws(() => read({ ...CLASSIC, 'mapred.job.tracker': '${head}:9001' }), { message: /\$\{head\}/ });
});

test('what mrbridge cannot use is refused with the reason', (t) => {
  t.throws(() => read({}), { message: /name no HDFS.*--hdfs/ });
  t.throws(() => clusterConfOf('/conf', YARN, '', 's3a://lake'), { message: /--hdfs cannot be/ });
  t.throws(() => read({ ...CLASSIC, 'mapred.job.tracker': 'local' }), { message: /names no cluster/ });
});

const FEDERATION = {
  ...YARN,
  'dfs.nameservices': 'one,two',
  'dfs.namenode.rpc-address.one': 'n1:8020',
  'dfs.namenode.rpc-address.two': 'n2:8020',
  'dfs.namenode.http-address.two': 'n2:70',
};
const view = (links: Record<string, string>, table = 'view') => ({
  ...FEDERATION,
  'fs.defaultFS': table === 'default' ? 'viewfs:///' : `viewfs://${table}`,
  ...Object.fromEntries(Object.entries(links).map(([link, to]) => [`fs.viewfs.mounttable.${table}.link${link}`, to])),
});
const OVERLOADED = {
  'fs.defaultFS': 'hdfs://view',
  'fs.hdfs.impl': 'org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme',
};
const PLACES = [
  [
    'the mount of /tmp',
    view({ './data': 'hdfs://one/d', './tmp/': 'hdfs://two/t/' }),
    'hdfs://two/t/mrbridge',
    'n2:70',
  ],
  [
    'the longest mount',
    view({ Fallback: 'hdfs://one', './tmp/mrbridge': 'hdfs://n2:8020/s' }, 'default'),
    'hdfs://n2:8020/s',
    'n2:70',
  ],
  ['a fallback', view({ './tm': 'hdfs://one/x', Fallback: 'hdfs://two/all' }), 'hdfs://two/all/tmp/mrbridge', 'n2:70'],
  [
    'any mount of HDFS',
    view({ './tmp': 's3a://lake/tmp', './user': 'hdfs://two/u' }),
    'hdfs://two/tmp/mrbridge',
    'n2:70',
  ],
  [
    'a mount table under the scheme hdfs',
    { ...view({ './tmp': 'hdfs://two/t' }), ...OVERLOADED },
    'hdfs://two/t/mrbridge',
    'n2:70',
  ],
  ['the first name service', { ...FEDERATION, 'fs.defaultFS': 's3a://lake' }, 'hdfs://one/tmp/mrbridge', 'n1:9870'],
  ["the user's choice", FEDERATION, 'hdfs://two/scratch', 'n2:70', 'hdfs://two/scratch/'],
];

for (const [title, properties, folder, web, given] of PLACES) {
  test(`the bridge's folder is found by ${title}`, (t) => {
    const { hdfs, nameNodeWeb } = clusterConfOf('/conf', properties, '', given);
    t.deepEqual([hdfs.uri + hdfs.directory, nameNodeWeb], [folder, `http://${web}`]);
  });
}
