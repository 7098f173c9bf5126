import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { chooseCluster } from '../../../bridge/cli/hadoop/conf.ts';
import { loadClusterSettings } from '../../../bridge/config/settings.ts';
import { compareWithCluster } from '../../../bridge/hadoop/conf/same-cluster.ts';
import { siteXml } from '../../../bridge/hadoop/conf/site-xml.ts';
import { profileOf } from '../../../bridge/toolchain/profiles.ts';
import { scratch } from '../config/scratch.ts';

const manager = (properties: Record<string, string>) =>
  Object.fromEntries(Object.entries(properties).map(([name, value]) => [`yarn.resourcemanager.${name}`, value]));
const PLAIN = { 'fs.defaultFS': 'hdfs://127.0.0.1', ...manager({ hostname: '127.0.0.1' }) };
const HA = {
  'fs.defaultFS': 'hdfs://service',
  'dfs.ha.namenodes.service': 'a,b',
  'dfs.namenode.rpc-address.service.a': '127.0.0.1:8020',
  'dfs.namenode.rpc-address.service.b': '127.0.0.2:8020',
  ...manager({ 'ha.enabled': 'true', 'ha.rm-ids': 'a,b', 'hostname.a': '127.0.0.1', 'address.b': '127.0.0.2:8032' }),
};
const CLASSIC = { 'fs.default.name': 'hdfs://127.0.0.1:9000', 'mapred.job.tracker': '127.0.0.1:9001' };

const folderOf = (t, properties) => scratch(t, { 'core-site.xml': siteXml(properties) });

const CASES: [title: string, site: object, changes: object, master: boolean, fileSystem: boolean][] = [
  ['no change', HA, {}, true, true],
  ['another address under an id', HA, manager({ 'address.a': '127.0.0.3:8032' }), false, true],
  ['another host under an id', HA, manager({ 'hostname.a': '127.0.0.3' }), false, true],
  ['other ids for other hosts', HA, manager({ 'ha.rm-ids': 'c', 'hostname.c': '127.0.0.3' }), false, true],
  ['other ids for the same hosts', HA, manager({ 'ha.rm-ids': 'c, a', 'hostname.c': '127.0.0.2' }), true, true],
  ['an address that HA ignores', HA, manager({ address: '127.0.0.3:8032' }), true, true],
  ['HA turned off', HA, manager({ 'ha.enabled': 'false', hostname: '127.0.0.3' }), false, true],
  ['HA turned on', PLAIN, manager({ 'ha.enabled': 'true', 'ha.rm-ids': 'c', 'hostname.c': '127.0.0.3' }), false, true],
  ['another host name', PLAIN, manager({ hostname: '127.0.0.3' }), false, true],
  ['another port', PLAIN, manager({ address: '127.0.0.1:8033' }), false, true],
  ['another name for the host', PLAIN, manager({ address: 'localhost:8032' }), true, true],
  ['another web address only', PLAIN, manager({ 'webapp.address': '127.0.0.1:88' }), true, true],
  ['an address that cannot be read', PLAIN, manager({ address: 'a b' }), false, false],
  ["another name service's members", HA, { 'dfs.namenode.rpc-address.service.b': '127.0.0.3:8020' }, true, false],
  ['one NameNode by its address', HA, { 'fs.defaultFS': 'hdfs://127.0.0.2' }, true, true],
  ['the local file system', PLAIN, { 'fs.defaultFS': 'file:///' }, true, false],
  ['another JobTracker', CLASSIC, { 'mapred.job.tracker': '127.0.0.1:9002' }, false, true],
  ['another name for the JobTracker', CLASSIC, { 'mapred.job.tracker': 'localhost:9001' }, true, true],
];

for (const [title, site, changes, master, fileSystem] of CASES) {
  test(`a job and a folder are placed by their servers: ${title}`, async (t) => {
    const { family } = profileOf(site === CLASSIC ? '1.2.1' : '3.3.5');
    const changed = { ...site, ...changes };
    for (const given of [changed, folderOf(t, changed)])
      t.deepEqual(await compareWithCluster(given, { 'hadoop.conf': folderOf(t, site), 'hdfs.uri': '' }, family), {
        master,
        fileSystem,
      });
  });
}

test("where the bridge's HDFS has a name, a job needs to know that, whatever its default file system", async (t) => {
  const attached = { 'hadoop.conf': folderOf(t, HA), 'hdfs.uri': 'hdfs://service' };
  const knows = async (changes: object) =>
    (await compareWithCluster({ ...HA, ...changes }, attached, profileOf('3.3.5').family)).fileSystem;
  t.true(await knows({ 'fs.defaultFS': 'viewfs://view' }));
  t.false(await knows({ 'dfs.namenode.rpc-address.service.b': '127.0.0.3:8020' }));
});

test.serial("the stand-in reads the folder that Hadoop's scripts would", async (t) => {
  const [attached, copy] = [folderOf(t, PLAIN), folderOf(t, { ...PLAIN, 'io.sort.mb': '7' })];
  const [other, empty, home] = [folderOf(t, HA), scratch(t), scratch(t)];
  const before = process.env;
  t.teardown(() => {
    process.env = before;
  });
  const choose = async (env: object, { name = 'hadoop', option = '', version = '3.3.5' } = {}) => {
    const lines = ['cluster.id=one', `hadoop.conf=${attached}`, `hadoop.version=${version}`];
    writeFileSync(
      join(home, 'mrbridge.properties'),
      [...lines, 'resourcemanager.url=http://127.0.0.1:8088'].join('\n'),
    );
    process.env = { MRBRIDGE_HOME: home, ...env };
    const { settings, otherCluster } = await chooseCluster(loadClusterSettings(home), name, option);
    return [settings['hadoop.conf'], otherCluster, process.env.MRBRIDGE_HADOOP_CONF];
  };
  const unchanged = [attached, undefined, undefined];
  t.deepEqual(await choose({ HADOOP_CONF_DIR: '' }), unchanged);
  t.deepEqual(await choose({ HADOOP_CONF_DIR: other }), [other, `HADOOP_CONF_DIR=${other}`, undefined]);
  t.deepEqual(await choose({ HADOOP_CONF_DIR: copy }), [copy, undefined, copy]);
  t.deepEqual(await choose({ HADOOP_CONF_DIR: other }, { option: attached }), unchanged);
  t.deepEqual(await choose({}, { option: empty }), [empty, `--config ${empty}`, undefined]);
  await t.throwsAsync(choose({ HADOOP_CONF_DIR: join(empty, 'absent') }), { code: 'BAD_CONFIG' });

  const yarn = { YARN_CONF_DIR: other };
  t.deepEqual(await choose(yarn, { name: 'yarn', option: attached }), [other, `YARN_CONF_DIR=${other}`, undefined]);
  t.deepEqual(await choose(yarn, { name: 'yarn', version: '2.10.2' }), unchanged);
  t.deepEqual(await choose(yarn), unchanged);
});
