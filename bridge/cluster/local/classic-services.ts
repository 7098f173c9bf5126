import { type Toolkit, WORKER_PROPERTIES } from '../../hadoop/toolkit.ts';
import { pluginProperties } from '../control-plane.ts';
import { assertKillIsSafe, installKillGuard } from '../kill-guard.ts';
import type { Service } from '../service.ts';
import { HadoopDaemons } from './hadoop-daemon.ts';
import { type ClusterLayout, LOOPBACK, numbers } from './layout.ts';

/** HDFS, the JobTracker and the TaskTrackers of Hadoop 0.20 or 1.x. */
export function classicServices(layout: ClusterLayout, toolkit: Toolkit): Service[] {
  const { workers, dataNodes, stock } = layout.shape;
  const replication = String(Math.min(2, dataNodes));
  const daemons = new HadoopDaemons(layout, toolkit, {
    'core-site.xml': {
      'fs.default.name': `hdfs://${layout.address('nameNode')}`,
      'hadoop.tmp.dir': layout.path('tmp'),
      'slave.host.name': LOOPBACK,
    },
    'hdfs-site.xml': {
      'dfs.http.address': layout.address('nameNodeWeb'),
      'dfs.name.dir': layout.path('data', 'name'),
      'dfs.replication': replication,
    },
    'mapred-site.xml': {
      'mapred.job.tracker': layout.address('master'),
      'mapred.job.tracker.http.address': layout.address('masterWeb'),
      'mapred.submit.replication': replication,
      'mapred.system.dir': '/tmp/hadoop/system',
      'mapreduce.jobtracker.staging.root.dir': '/tmp/hadoop/staging',
    },
  });
  daemons.writeConf('client');

  const dataNode = (n: number): Service =>
    daemons.service({
      name: layout.dataNodeName(n),
      mainClass: 'hdfs.server.datanode.DataNode',
      after: ['namenode'],
      ready: /In DataNode\.run/,
      confirm: () => daemons.confirmHdfs(),
      own: {
        'hdfs-site.xml': {
          'dfs.data.dir': layout.path('data', `blocks-${n}`),
          'dfs.datanode.address': layout.address('dataNode', n),
          'dfs.datanode.http.address': layout.address('dataNodeWeb', n),
          'dfs.datanode.ipc.address': `${LOOPBACK}:0`,
        },
      },
    });

  const jobTracker = daemons.service({
    name: 'jobtracker',
    mainClass: 'mapred.JobTracker',
    // It writes to HDFS as it starts, and sleeps for ten seconds if it cannot.
    after: numbers(dataNodes).map((n) => layout.dataNodeName(n)),
    ready: /Starting RUNNING/,
    own: stock ? {} : { 'mapred-site.xml': pluginProperties(layout.address('plugin')) },
    extraClassPath: stock ? [] : [toolkit.pluginJar],
  });

  const taskTracker = (n: number): Service =>
    daemons.service({
      name: `tasktracker-${n}`,
      mainClass: 'mapred.TaskTracker',
      after: stock ? ['jobtracker'] : ['jobtracker', `relay-${n}`],
      ready: /Starting thread: Map-events fetcher/,
      prepare: async () => {
        installKillGuard(layout.guardFolder);
        await assertKillIsSafe(String(daemons.environment.PATH));
      },
      own: {
        'core-site.xml': { 'slave.host.name': layout.workerHost(n) },
        'mapred-site.xml': {
          ...WORKER_PROPERTIES,
          'mapred.job.tracker': stock ? layout.address('master') : layout.address('relay', n),
          'mapred.local.dir': layout.path('tmp', `worker-${n}`),
          'mapred.task.tracker.http.address': `${layout.workerHost(n)}:${layout.port('workerWeb', n)}`,
          'mapred.task.tracker.report.address': layout.address('worker', n),
        },
      },
      extraClassPath: [toolkit.workerJar],
    });

  return [
    daemons.nameNode(/IPC Server listener on \d+: starting/),
    ...numbers(dataNodes).map(dataNode),
    jobTracker,
    ...numbers(workers).map(taskTracker),
  ];
}
