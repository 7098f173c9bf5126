import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Toolkit } from '../../hadoop/toolkit.ts';
import type { Service } from '../service.ts';
import { HadoopDaemons } from './hadoop-daemon.ts';
import { type ClusterLayout, LOOPBACK, numbers } from './layout.ts';

/** HDFS, the ResourceManager and the NodeManagers of Hadoop 3. */
export function yarnServices(layout: ClusterLayout, toolkit: Toolkit): Service[] {
  const { workers, dataNodes } = layout.shape;
  const replication = String(Math.min(2, dataNodes));
  const daemons = new HadoopDaemons(layout, toolkit, {
    'core-site.xml': { 'fs.defaultFS': `hdfs://${layout.address('nameNode')}`, 'hadoop.tmp.dir': layout.path('tmp') },
    'hdfs-site.xml': {
      'dfs.namenode.http-address': layout.address('nameNodeWeb'),
      'dfs.namenode.name.dir': layout.path('data', 'name'),
      'dfs.replication': replication,
    },
    'mapred-site.xml': {
      'mapreduce.application.classpath': toolkit.classPath[0],
      'mapreduce.client.submit.file.replication': replication,
      'mapreduce.admin.map.child.java.opts': toolkit.profile.jvmFlags.join(' '),
      'mapreduce.admin.reduce.child.java.opts': toolkit.profile.jvmFlags.join(' '),
    },
    'yarn-site.xml': {
      'yarn.application.classpath': join(toolkit.classPath[1], '..', '*'),
      'yarn.resourcemanager.address': layout.address('master'),
      'yarn.resourcemanager.webapp.address': layout.address('masterWeb'),
      'yarn.resourcemanager.scheduler.address': layout.address('scheduler'),
      'yarn.resourcemanager.resource-tracker.address': layout.address('resourceTracker'),
      'yarn.resourcemanager.admin.address': layout.address('admin'),
    },
  });
  daemons.writeConf('client');
  // The HDFS jar comes without its web pages, and its daemons insist on the folders.
  for (const name of ['namenode', ...numbers(dataNodes).map((n) => layout.dataNodeName(n))]) {
    for (const app of ['hdfs', 'datanode', 'static'])
      mkdirSync(layout.path('conf', name, 'webapps', app), { recursive: true });
  }

  const dataNode = (n: number): Service =>
    daemons.service({
      name: layout.dataNodeName(n),
      mainClass: 'hdfs.server.datanode.DataNode',
      after: ['namenode'],
      ready: /Successfully sent block report/,
      confirm: () => daemons.confirmHdfs(),
      own: {
        'hdfs-site.xml': {
          'dfs.datanode.hostname': LOOPBACK,
          'dfs.datanode.data.dir': layout.path('data', `blocks-${n}`),
          'dfs.datanode.address': layout.address('dataNode', n),
          'dfs.datanode.http.address': layout.address('dataNodeWeb', n),
          'dfs.datanode.ipc.address': `${LOOPBACK}:0`,
        },
      },
    });

  const nodeManager = (n: number): Service =>
    daemons.service({
      name: `nodemanager-${n}`,
      mainClass: 'yarn.server.nodemanager.NodeManager',
      after: ['resourcemanager'],
      ready: /Registered with ResourceManager/,
      own: {
        // The shuffle service ignores its port in yarn-site.xml.
        'mapred-site.xml': { 'mapreduce.shuffle.port': String(layout.port('shuffle', n)) },
        'yarn-site.xml': {
          'yarn.nodemanager.hostname': LOOPBACK,
          'yarn.nodemanager.address': layout.address('worker', n),
          'yarn.nodemanager.localizer.address': `${LOOPBACK}:0`,
          'yarn.nodemanager.webapp.address': layout.address('workerWeb', n),
          'yarn.nodemanager.local-dirs': layout.path('tmp', `worker-${n}`),
          'yarn.nodemanager.log-dirs': join(layout.home, 'logs', `nodemanager-${n}`),
          'yarn.nodemanager.env-whitelist': 'JAVA_HOME,PATH,LANG,LC_ALL,TZ,JDK_JAVA_OPTIONS,MRBRIDGE_SERVICE_MARK',
        },
      },
    });

  return [
    daemons.nameNode(/NameNode RPC up at/),
    ...numbers(dataNodes).map(dataNode),
    daemons.service({
      name: 'resourcemanager',
      mainClass: 'yarn.server.resourcemanager.ResourceManager',
      after: [],
      ready: /Transitioned to active state/,
    }),
    ...numbers(workers).map(nodeManager),
  ];
}
