import { join } from 'node:path';
import { STORE_PASSWORD } from '../harness/certificate.ts';
import { REALM } from './kerberos.ts';

export const MASTERS = ['a', 'b'];
export const principal = (name: string) => `${name}/localhost@${REALM}`;

/** The site files of a cluster with Kerberos, HTTPS for HDFS, two of each master, and YARN's memory checks. */
export function siteFiles(root: string, keytab: string, nextPort: () => number) {
  const at = () => `localhost:${nextPort()}`;
  const each = (names: string[], value: (name: string) => unknown) =>
    Object.fromEntries(names.map((name) => [name, value(name)]));
  const perMaster = (...names: string[]) =>
    each(
      MASTERS.flatMap((id) => names.map((name) => `${name}.${id}`)),
      at,
    );
  const logins = (user: string, ...pairs: [string, string][]) =>
    Object.fromEntries(
      pairs.flatMap(([name, file]) => [
        [name, principal(user)],
        [file, keytab],
      ]),
    );
  const [web, manager, node, history] = [
    'hadoop.http.authentication',
    'yarn.resourcemanager',
    'yarn.nodemanager',
    'mapreduce.jobhistory',
  ];
  const store = (prefix: string) => ({
    [`${prefix}.location`]: join(root, 'store.p12'),
    [`${prefix}.password`]: STORE_PASSWORD,
  });
  return {
    'core-site.xml': {
      'fs.defaultFS': 'hdfs://site',
      'hadoop.tmp.dir': join(root, 'tmp'),
      'hadoop.security.authentication': 'kerberos',
      'hadoop.security.authorization': true,
      'hadoop.user.group.static.mapping.overrides':
        'dr.who=;hdfs=hadoop;yarn=hadoop;mapred=hadoop;mrbridge=;ada=staff;bob=staff',
      'hadoop.proxyuser.mrbridge.hosts': '*',
      'hadoop.proxyuser.mrbridge.groups': 'staff',
      'hadoop.http.filter.initializers': 'org.apache.hadoop.security.AuthenticationFilterInitializer',
      [`${web}.type`]: 'kerberos',
      ...logins('HTTP', [`${web}.kerberos.principal`, `${web}.kerberos.keytab`]),
      'ipc.client.connect.retry.interval': 250,
    },
    'hdfs-site.xml': {
      'dfs.nameservices': 'site',
      'dfs.ha.namenodes.site': MASTERS.join(),
      ...perMaster('dfs.namenode.rpc-address.site', 'dfs.namenode.https-address.site'),
      'dfs.client.failover.proxy.provider.site':
        'org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider',
      'dfs.namenode.shared.edits.dir': `file://${root}/edits`,
      'dfs.namenode.safemode.extension': 0,
      'dfs.heartbeat.interval': 1,
      'dfs.replication': 1,
      // Closing a file often waits once for its last block, by default for 400 ms.
      'dfs.client.block.write.locateFollowingBlock.initial.delay.ms': 25,
      'dfs.client.block.write.locateFollowingBlock.retries': 10,
      'dfs.datanode.hostname': 'localhost',
      ...each(
        ['address', 'https.address', 'ipc.address'].map((name) => `dfs.datanode.${name}`),
        at,
      ),
      'dfs.http.policy': 'HTTPS_ONLY',
      'dfs.block.access.token.enable': true,
      'dfs.data.transfer.protection': 'authentication',
      ...logins(
        'hdfs',
        ...['namenode', 'datanode'].map((name) => [`dfs.${name}.kerberos.principal`, `dfs.${name}.keytab.file`]),
      ),
      ...logins('HTTP', ['dfs.web.authentication.kerberos.principal', 'dfs.web.authentication.kerberos.keytab']),
    },
    'yarn-site.xml': {
      [`${manager}.cluster-id`]: 'site',
      [`${manager}.ha.enabled`]: true,
      [`${manager}.ha.rm-ids`]: MASTERS.join(),
      [`${manager}.ha.automatic-failover.enabled`]: false,
      [`${manager}.recovery.enabled`]: true,
      [`${manager}.fs.state-store.uri`]: `file://${root}/manager-state`,
      [`${manager}.work-preserving-recovery.scheduling-wait-ms`]: 1000,
      [`${manager}.connect.retry-interval.ms`]: 500,
      [`${manager}.nodemanagers.heartbeat-interval-ms`]: 250,
      ...each(
        MASTERS.map((id) => `${manager}.hostname.${id}`),
        () => 'localhost',
      ),
      ...perMaster(
        ...['', 'scheduler.', 'resource-tracker.', 'admin.', 'webapp.'].map((name) => `${manager}.${name}address`),
      ),
      ...each(
        ['', 'localizer.', 'webapp.'].map((name) => `${node}.${name}address`),
        at,
      ),
      ...logins('yarn', ...[manager, node].map((name) => [`${name}.principal`, `${name}.keytab`])),
      [`${node}.hostname`]: 'localhost',
      [`${node}.aux-services`]: 'mapreduce_shuffle',
      [`${node}.log-dirs`]: join(root, 'container-logs'),
      [`${node}.env-whitelist`]: 'JAVA_HOME,HADOOP_CONF_DIR,PATH,LANG,JDK_JAVA_OPTIONS,MRBRIDGE_SERVICE_MARK',
      [`${node}.disk-health-checker.max-disk-utilization-per-disk-percentage`]: 99,
      [`${node}.resource.memory-mb`]: 16_384,
      // Or it leaves the checks to cgroups, which are off.
      [`${node}.resource.memory.enforced`]: false,
      [`${node}.container-monitor.interval-ms`]: 500,
      'yarn.application.classpath': `$HADOOP_CONF_DIR,${root}/share/hadoop/lib/*`,
      'yarn.scheduler.minimum-allocation-mb': 256,
      'yarn.log-aggregation-enable': true,
      'yarn.acl.enable': true,
      'yarn.admin.acl': 'yarn,mrbridge',
    },
    'mapred-site.xml': {
      'mapreduce.framework.name': 'yarn',
      'mapreduce.application.classpath': `${root}/share/hadoop/lib/*`,
      'mapreduce.admin.user.env': `PATH=${root}/programs`,
      'mapreduce.shuffle.port': nextPort(),
      'mapreduce.client.submit.file.replication': 1,
      ...each(
        ['', 'admin.', 'webapp.'].map((name) => `${history}.${name}address`),
        at,
      ),
      ...logins('mapred', [`${history}.principal`, `${history}.keytab`]),
      [`${history}.intermediate-done-dir`]: '/history/new',
      [`${history}.done-dir`]: '/history/done',
      'yarn.app.mapreduce.am.staging-dir': '/user',
      'yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms': 250,
      // A task on Hadoop's own shuffle fits these, with little to spare.
      ...each(['mapreduce.map.memory.mb', 'mapreduce.reduce.memory.mb'], () => 1280),
    },
    'ssl-server.xml': store('ssl.server.keystore'),
    'ssl-client.xml': store('ssl.client.truststore'),
  };
}
