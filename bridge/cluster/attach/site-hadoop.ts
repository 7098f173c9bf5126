// Choosing among the Hadoops on this machine.

import { X509Certificate } from 'node:crypto';
import { resolve } from 'node:path';
import { rootCertificates } from 'node:tls';
import { BridgeError, messageOf } from '../../base/errors.ts';
import { Helper } from '../../hadoop/client/helper.ts';
import { confOf, findCommands, type Installation, siteClient } from '../../hadoop/client/installation.ts';
import type { ClusterConf } from './conf-directory.ts';

export interface SiteOptions {
  conf?: string;
  hadoop?: string;
  streamingJar?: string;
}

/** An installation that has proved able to run our classes. */
export interface SiteHadoop extends Installation {
  version: string;
  helper: Helper;
}

function commandsOf({ hadoop }: SiteOptions): string[] {
  return hadoop === undefined ? findCommands('hadoop') : [resolve(hadoop)];
}

export async function findConf(options: SiteOptions): Promise<string> {
  const given = options.conf ?? process.env.HADOOP_CONF_DIR;
  if (given) return given;
  const next = 'Put its hadoop command on the PATH, set HADOOP_HOME or HADOOP_CONF_DIR, or give --conf.';
  const faults: unknown[] = [];
  for (const command of commandsOf(options)) {
    const conf = await confOf(command).catch((error) => void faults.push(error));
    if (conf) return conf;
  }
  throw faults[0] ?? new BridgeError('MISSING_PREREQUISITE', `No Hadoop was found on this machine. ${next}`);
}

/** The first that works. Without one, `faults` say what was wrong with each. */
export async function findSiteHadoop(
  options: SiteOptions,
  conf: ClusterConf,
): Promise<{ site?: SiteHadoop; faults: string[] }> {
  const faults: string[] = [];
  for (const command of commandsOf(options)) {
    const installation = {
      command,
      conf: conf.directory,
      streamingJar: options.streamingJar ? resolve(options.streamingJar) : '',
    };
    const helper = new Helper(async () => siteClient(installation, conf.family));
    try {
      const [version] = (await helper.ask('build')).split(' ');
      return { site: { ...installation, version, helper }, faults };
    } catch (error) {
      faults.push(`${command} cannot be used. ${messageOf(error)}`);
    }
  }
  return { faults };
}

/** Whether a client of one version can submit to a master of the other. Hadoop 2 and 3 speak the same protocols. */
export function shareProtocol(...versions: [string, string]): boolean {
  const [first, second] = versions.map((version) => Math.min(2, Number.parseInt(version, 10)));
  return first === second;
}

/** In PEM: what the site's own client trusts and Node does not. */
export async function siteAuthorities(helper: Helper): Promise<string> {
  const known = new Set(rootCertificates.map((pem) => pem.replace(/-----[A-Z ]+-----|\s/g, '')));
  const more = (await helper.ask('authorities')).split(' ').filter((each) => each !== '' && !known.has(each));
  return more.map((each) => `${new X509Certificate(Buffer.from(each, 'base64'))}`).join('');
}
