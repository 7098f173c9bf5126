import { parseAddress } from '../../base/address.ts';
import { BridgeError } from '../../base/errors.ts';
import { readClusterFile, writeClusterFile } from '../../config/cluster-file.ts';
import { currentUser } from '../../config/connections.ts';
import { SCHEMA, type SettingName, type SettingValues } from '../../config/schema.ts';
import { type HadoopProfile, profileOf } from '../../hadoop/versions.ts';
import { type ClusterConf, readClusterConf } from './conf-directory.ts';
import { deriveClusterId, detectVersion } from './inquiry.ts';

export interface AttachOptions {
  conf: string;
  kafka: string;
  id?: string;
  daemon?: string;
}

export interface Attachment {
  conf: ClusterConf;
  profile: HadoopProfile;
  settings: SettingValues;
}

const OPTION_SETTINGS = { kafka: 'kafka.brokers', id: 'cluster.id', daemon: 'daemon.address' } as const;

/** A bad value in cluster.json would stop every later command, so none gets that far. */
function assertValid(options: AttachOptions): void {
  for (const [option, name] of Object.entries(OPTION_SETTINGS) as [keyof AttachOptions, SettingName][]) {
    const value = options[option];
    if (value === undefined || (value !== '' && SCHEMA[name].type.safeParse(value).success)) continue;
    throw new BridgeError('BAD_CONFIG', `--${option} cannot be "${value}". Use ${SCHEMA[name].expects}.`);
  }
  for (const address of `${options.kafka},${options.daemon ?? ''}`.split(/[\s,;]+/)) if (address) parseAddress(address);
}

/** What cluster.json holds for a cluster that mrbridge did not start. */
export function attachedSettings(
  conf: ClusterConf,
  profile: HadoopProfile,
  { id, kafka, daemon }: { id: string; kafka: string; daemon?: string },
): SettingValues {
  return {
    'cluster.id': id,
    'hadoop.version': profile.version,
    'hadoop.conf': conf.directory,
    'hdfs.url': conf.nameNodeWeb + profile.webHdfsPrefix,
    [conf.family.masterSetting]: conf.master,
    'kafka.brokers': kafka,
    ...(daemon && { 'daemon.address': daemon }),
  };
}

/** Points a home at a running cluster. It writes the home's cluster.json, and nothing else anywhere. */
export async function attach(home: string, options: AttachOptions): Promise<Attachment> {
  assertValid(options);
  if (readClusterFile(home)?.local) {
    throw new BridgeError('REFUSED', `${home} holds a local cluster. Set MRBRIDGE_HOME to another folder to attach.`);
  }
  const conf = readClusterConf(options.conf);
  // A relay with these settings would forward to itself.
  if (conf.master.replace(/^localhost:/, '127.0.0.1:') === SCHEMA['relay.address'].fallback) {
    const next = "Give --conf a client's or the master's directory, not a TaskTracker's.";
    throw new BridgeError('BAD_CONFIG', `mapred.job.tracker in ${conf.directory} names a relay. ${next}`);
  }
  const master = conf.family.connect(conf.master, currentUser());
  const profile = profileOf(await detectVersion(master, conf.master));
  const settings = attachedSettings(conf, profile, {
    ...options,
    id: options.id ?? (await deriveClusterId(master, conf)),
  });
  writeClusterFile(home, { settings });
  return { conf, profile, settings };
}
