import { join } from 'node:path';
import { packagePath } from '../../base/paths.ts';
import { DAEMON_PUBLIC_KEY } from '../../config/keys.ts';
import type { Settings } from '../../config/schema.ts';
import type { Properties } from '../../hadoop/conf/properties.ts';
import { PLUGIN_CLASS, pluginProperties, relayProperties } from '../control-plane.ts';
import { ABSENT_GROUP } from '../kill-guard.ts';
import type { ClusterConf } from './conf-directory.ts';
import { type Unit, unitFile, unitText } from './systemd.ts';

/** One thing for an administrator to do. A step may run over several lines. */
export interface Change {
  name: 'kill-guard' | 'daemon' | 'relay' | 'plugin';
  where: string;
  why: string;
  steps: string[];
  undo: string[];
}

export interface Advice {
  changes: Change[];
  notes: string[];
}

export interface AdviceContext {
  conf: ClusterConf;
  settings: Pick<Settings, 'relay.address' | 'plugin.address' | 'cluster.id'>;
  home: string;
  /** The jar on this machine. */
  pluginJar: string;
  /** What the plugin needs and this Hadoop does not have. */
  missingPluginApi?: string;
}

export const GUARD_FOLDER = '/opt/mrbridge/guard';
export const SERVICE_HOME = '/var/lib/mrbridge';
export const SERVICE_USER = 'mrbridge';
const PLUGIN_JAR = '/opt/mrbridge/mrbridge-plugin.jar';
const DEFAULT_SCHEDULER = 'org.apache.hadoop.mapred.JobQueueTaskScheduler';

/** `program` is the command line that runs mrbridge. */
export function controlUnit(service: 'daemon' | 'relay', program: string[], environment: Properties = {}): Unit {
  return {
    name: `mrbridge-${service}`,
    description: `mrbridge ${service}`,
    user: SERVICE_USER,
    command: [...program, service, 'run'],
    environment: { MRBRIDGE_HOME: SERVICE_HOME, ...environment },
  };
}

/** The plugin extends the default scheduler, so it would take the place of any other. */
export function pluginFits({ family, kerberos, scheduler = DEFAULT_SCHEDULER }: ClusterConf): boolean {
  return family.hasControlPlane && !kerberos && [DEFAULT_SCHEDULER, PLUGIN_CLASS].includes(scheduler);
}

function setInSite(properties: Properties): string {
  const lines = Object.entries(properties).map(
    ([name, value]) => `<property><name>${name}</name><value>${value}</value></property>`,
  );
  return ['In mapred-site.xml, in place of any earlier value, set:', ...lines].join('\n');
}

function installation(
  service: 'daemon' | 'relay',
  home: string,
  environment: Properties,
): Pick<Change, 'steps' | 'undo'> {
  const unit = controlUnit(service, ['/usr/bin/env', 'mrbridge'], environment);
  return {
    steps: [
      `Install mrbridge, and make its user:\nuseradd --system --create-home --home-dir ${SERVICE_HOME} ${SERVICE_USER}`,
      `Copy ${join(home, 'cluster.json')}, and mrbridge.properties if you have one, from this machine to ${SERVICE_HOME}/.`,
      `Write ${unitFile(unit)}:\n${unitText(unit).trimEnd()}`,
      `Run: systemctl enable --now ${unit.name}`,
    ],
    undo: [`Run: systemctl disable --now ${unit.name} && rm ${unitFile(unit)}`],
  };
}

function killGuard(): Change {
  return {
    name: 'kill-guard',
    where: 'every worker, before any job runs',
    why:
      'A TaskTracker signals each task\'s process group with "kill -15 -PID". The kill of procps 4.0.2 (Debian 12) ' +
      "can read that as every process of the TaskTracker's user. " +
      `A worker is affected if "env kill -0 ${ABSENT_GROUP}", which sends nothing, succeeds.`,
    steps: [
      `Copy ${packagePath('hadoop-conf', 'kill')} from this machine to ${GUARD_FOLDER}/kill, with mode 755.`,
      `Add to hadoop-env.sh:\nexport PATH=${GUARD_FOLDER}:$PATH`,
      'Restart the TaskTracker.',
    ],
    undo: [`Take the line out of hadoop-env.sh, restart the TaskTracker, and remove ${GUARD_FOLDER}.`],
  };
}

function daemon({ conf, home, settings }: AdviceContext): Change {
  const { steps, undo } = installation('daemon', home, { MRBRIDGE_PLUGIN_ADDRESS: settings['plugin.address'] });
  const paths = `Check that the files which ${SERVICE_HOME}/cluster.json names are there on the master too.`;
  const trust = `So that clients can verify it, copy ${SERVICE_HOME}/${DAEMON_PUBLIC_KEY} to ${conf.directory}/ on each machine that submits jobs, readable by all.`;
  const login = [
    `Make a principal with a keytab for it, and name them in ${SERVICE_HOME}/mrbridge.properties:\ndaemon.principal=…\ndaemon.keytab=…`,
    `To let it clean up after clients that have died, set hadoop.proxyuser.${SERVICE_USER}.hosts and .groups on the NameNodes.`,
  ];
  return {
    name: 'daemon',
    where: 'the master',
    why: 'It keeps the journal, serves the dashboard and cleans up after jobs.',
    steps: [...steps.toSpliced(2, 0, paths, ...(conf.kerberos ? login : [])), trust],
    undo,
  };
}

function relay({ conf, home, settings }: AdviceContext): Change {
  const { steps, undo } = installation('relay', home, { MRBRIDGE_RELAY_ADDRESS: settings['relay.address'] });
  return {
    name: 'relay',
    where: 'every worker, one at a time',
    why: "It carries the TaskTracker's calls through Kafka. A dead relay cuts its tracker off, so it needs a supervisor.",
    steps: [
      ...steps,
      'If the JobTracker or clients read the same configuration directory, give the TaskTracker a copy of its own.',
      setInSite(relayProperties(settings['relay.address'])),
      'Restart the TaskTracker.',
    ],
    undo: [`Set mapred.job.tracker back to ${conf.master}, and restart the TaskTracker.`, ...undo],
  };
}

function plugin({ settings, pluginJar }: AdviceContext): Change {
  const properties = pluginProperties(settings['plugin.address'], settings['cluster.id']);
  return {
    name: 'plugin',
    where: 'the master',
    why: 'It schedules reducers from tags, and lets the relays forward only when there is work.',
    steps: [
      `Copy ${pluginJar} from this machine to ${PLUGIN_JAR}.`,
      `Add to hadoop-env.sh:\nexport HADOOP_CLASSPATH=${PLUGIN_JAR}\${HADOOP_CLASSPATH:+:$HADOOP_CLASSPATH}`,
      setInSite(properties),
      'Restart the JobTracker while no job is running. It needs Java 8 or later.',
    ],
    undo: [
      `Take ${Object.keys(properties).join(', ')} out of mapred-site.xml, and the line out of hadoop-env.sh.`,
      `Restart the JobTracker, and remove ${PLUGIN_JAR}.`,
    ],
  };
}

/** What the control plane needs on this cluster, in the order in which to do it. */
export function adviceFor(context: AdviceContext): Advice {
  const { conf, missingPluginApi } = context;
  if (!conf.family.hasControlPlane) {
    const note = 'YARN has no JobTracker or TaskTracker, so only the daemon applies: no kill guard, relay or plugin.';
    return { changes: [daemon(context)], notes: [note] };
  }
  if (conf.kerberos) {
    const note =
      "Relays cannot work under Kerberos, since they have no TaskTracker's key. Leave them and the plugin out.";
    return { changes: [killGuard(), daemon(context)], notes: [note] };
  }
  const changes = [killGuard(), daemon(context), relay(context)];
  if (pluginFits(conf) && !missingPluginApi) return { changes: [...changes, plugin(context)], notes: [] };
  const reason = missingPluginApi
    ? `This Hadoop has no ${missingPluginApi}`
    : `The JobTracker uses ${conf.scheduler}, which the plugin would replace`;
  const note = `${reason}, so leave the plugin out. The relays work without it, and forward heartbeats at the stock rate.`;
  return { changes, notes: [note] };
}
