import { join } from 'node:path';
import { parseAddress } from '../../base/address.ts';
import { BridgeError } from '../../base/errors.ts';
import { writeAtomically } from '../../base/files.ts';
import { alsoTrust } from '../../base/trust.ts';
import { readClusterFile, writeClusterFile } from '../../config/cluster-file.ts';
import { connectHdfs, connectMaster, hadoopUser } from '../../config/hadoop.ts';
import { SCHEMA, type SettingName, type Settings, type SettingValues } from '../../config/schema.ts';
import { loadSettings } from '../../config/settings.ts';
import { WEB_HDFS_PREFIXES } from '../../hadoop/versions.ts';
import { type HadoopProfile, profileOf } from '../../toolchain/profiles.ts';
import { type ClusterConf, readClusterConf } from './conf-directory.ts';
import { deriveClusterId, detectVersion, detectWebHdfsPrefix } from './inquiry.ts';
import {
  findConf,
  findSiteHadoop,
  type SiteHadoop,
  type SiteOptions,
  shareProtocol,
  siteAuthorities,
} from './site-hadoop.ts';

export interface AttachOptions extends SiteOptions {
  kafka: string;
  hdfs?: string;
  id?: string;
  daemon?: string;
}

export interface Attachment {
  conf: ClusterConf;
  /** Absent where Maven is to fetch the client. */
  site?: SiteHadoop;
  settings: SettingValues;
  notes: string[];
}

const AUTHORITIES = 'hadoop-authorities.pem';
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
  profile: Pick<HadoopProfile, 'version' | 'webHdfsPrefix'>,
  { id, kafka, daemon }: { id: string; kafka: string; daemon?: string },
): SettingValues {
  return {
    'cluster.id': id,
    'hadoop.version': profile.version,
    'hadoop.conf': conf.directory,
    'hdfs.url': conf.nameNodeWeb.replace(/(?=,|$)/g, profile.webHdfsPrefix),
    'hdfs.uri': conf.hdfs.uri,
    ...(conf.hdfs.directory !== SCHEMA['hdfs.directory'].fallback && { 'hdfs.directory': conf.hdfs.directory }),
    [conf.family.masterSetting]: conf.master,
    ...(conf.history && { 'history.url': conf.history }),
    ...(conf.kerberos && { 'hadoop.kerberos': 'true' }),
    'kafka.brokers': kafka,
    ...(daemon && { 'daemon.address': daemon }),
  };
}

function siteSettings(site: SiteHadoop | undefined): SettingValues {
  if (!site) return {};
  return {
    'hadoop.command': site.command,
    ...(site.streamingJar && { 'hadoop.streaming.jar': site.streamingJar }),
    ...(process.platform === 'linux' && { 'node.ship': 'auto' }),
  };
}

function readConf(directory: string, hdfs?: string): ClusterConf {
  const conf = readClusterConf(directory, '', hdfs);
  const { type, expects } = SCHEMA['hdfs.directory'];
  if (!type.safeParse(conf.hdfs.directory).success)
    throw new BridgeError('BAD_CONFIG', `The folder in HDFS cannot be ${conf.hdfs.directory}. Give --hdfs ${expects}.`);
  // A relay with these settings would forward to itself.
  if (conf.master.replace(/^localhost:/, '127.0.0.1:') !== SCHEMA['relay.address'].fallback) return conf;
  const next = "Give --conf a client's or the master's directory, not a TaskTracker's.";
  throw new BridgeError('BAD_CONFIG', `mapred.job.tracker in ${conf.directory} names a relay. ${next}`);
}

/** Maven can stand in for the site's Hadoop only where the user has named a directory, and no login is needed. */
function assertMavenWillDo({ conf: given, hadoop }: SiteOptions, conf: ClusterConf, faults: string[]): void {
  if (!conf.kerberos && hadoop === undefined && (given !== undefined || faults.length === 0)) return;
  const none = "Kerberos needs the site's own hadoop command. Put it on the PATH, or name it with --hadoop.";
  throw new BridgeError('MISSING_PREREQUISITE', faults.join('\n') || none);
}

/** Points a home at a running cluster. It writes in that home, and nowhere else. */
export async function attach(home: string, options: AttachOptions): Promise<Attachment> {
  assertValid(options);
  if (readClusterFile(home)?.local) {
    throw new BridgeError('REFUSED', `${home} holds a local cluster. Set MRBRIDGE_HOME to another folder to attach.`);
  }
  const first = readConf(await findConf(options), options.hdfs);
  const { site: found, faults } = await findSiteHadoop(options, first);
  if (!found) assertMavenWillDo(options, first, faults);
  const authorities =
    found && `${first.nameNodeWeb}${first.master}`.includes('https:') ? await siteAuthorities(found.helper) : '';
  alsoTrust(authorities);

  const draft = (conf: ClusterConf, version: string): Settings =>
    loadSettings(
      home,
      {},
      {
        ...attachedSettings(conf, { version, webHdfsPrefix: WEB_HDFS_PREFIXES.usual }, { ...options, id: '' }),
        ...siteSettings(found),
      },
    );
  const user = await hadoopUser(draft(first, ''));
  const master = connectMaster(draft(first, ''));
  const version = await detectVersion(master, first.master);
  const site = found && shareProtocol(found.version, version) ? found : undefined;
  if (found && !site) faults.push(`${found.command} is Hadoop ${found.version}, and the cluster runs ${version}.`);
  if (!site) assertMavenWillDo(options, first, faults);
  const notes = site
    ? []
    : [...faults, `Jobs will use Apache's Hadoop ${profileOf(version).version}, which needs JDK 17 and Maven here.`];

  const conf = readClusterConf(first.directory, version, options.hdfs);
  const webHdfsPrefix = await detectWebHdfsPrefix(connectHdfs(draft(conf, version), user, 0), version);
  const id = options.id ?? (await deriveClusterId(master, conf));
  const settings = { ...attachedSettings(conf, { version, webHdfsPrefix }, { ...options, id }), ...siteSettings(site) };
  if (authorities) {
    settings['hadoop.tls.ca'] = join(home, AUTHORITIES);
    writeAtomically(settings['hadoop.tls.ca'], authorities);
  }
  writeClusterFile(home, { settings });
  return { conf, site, settings, notes };
}
