import { ownCommand, type Service } from './service.ts';

export const PLUGIN_CLASS = 'org.apache.hadoop.mapred.BridgeScheduler';

/** What the JobTracker's mapred-site.xml needs for the scheduler plugin. */
export function pluginProperties(pluginAddress: string, clusterId: string): Record<string, string> {
  return {
    'mapred.jobtracker.taskScheduler': PLUGIN_CLASS,
    'mapred.mrbridge.plugin.address': pluginAddress,
    'mapred.mrbridge.cluster.id': clusterId,
  };
}

/** What a TaskTracker's mapred-site.xml needs for its relay. */
export function relayProperties(relayAddress: string): Record<string, string> {
  return { 'mapred.job.tracker': relayAddress };
}

export function daemonService(home: string, after: string[]): Service {
  const environment = { ...process.env, MRBRIDGE_HOME: home };
  return { name: 'daemon', command: ownCommand('daemon', 'run'), environment, after, ready: /"msg":"daemon is ready"/ };
}

/** A dead relay cuts its TaskTracker off, so it always has a supervisor. */
export function relayService(home: string, name: string, address: string): Service {
  const environment = { ...process.env, MRBRIDGE_HOME: home, MRBRIDGE_RELAY_ADDRESS: address };
  const ready = /"msg":"calls go through Kafka"/;
  return { name, command: ownCommand('relay', 'run'), environment, supervised: true, after: ['daemon'], ready };
}
