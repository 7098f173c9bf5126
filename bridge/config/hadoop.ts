// The ways to the Hadoop that the settings name.

import { resolve } from 'node:path';
import { BridgeError } from '../base/errors.ts';
import { readIfPresent } from '../base/files.ts';
import { alsoTrust } from '../base/trust.ts';
import type { HadoopClient } from '../hadoop/client/client.ts';
import { Helper, type Identity, RUN_KINIT } from '../hadoop/client/helper.ts';
import { type Installation, siteClient } from '../hadoop/client/installation.ts';
import type { ClientLink } from '../hadoop/client/link.ts';
import { asProxied, onBehalfOf } from '../hadoop/hdfs/proxy-user.ts';
import { WebHdfs } from '../hadoop/hdfs/webhdfs.ts';
import type { Master, MasterOptions } from '../hadoop/master.ts';
import { familyOf } from '../hadoop/versions.ts';
import { loginByKerberos } from '../hadoop/web-login.ts';
import { profileOf } from '../toolchain/profiles.ts';
import { prepareToolkit, toolkitClient } from '../toolchain/toolkit.ts';
import { currentUser } from './connections.ts';
import type { Settings } from './schema.ts';

type Login = Required<MasterOptions>['kerberos'] & { identity?: Identity; jobs?: Helper };

/** A process has one for each cluster, however many jobs it runs there. */
const logins = new Map<string, Login>();

let hookedJvm: ClientLink | undefined;

/** For a process that a hooked JVM has started, and that goes by that JVM's login. */
export function useLoginOf(jvm: ClientLink): void {
  hookedJvm = jvm;
}

export function installationOf(settings: Settings): Installation | undefined {
  const { 'hadoop.command': command, 'hadoop.conf': conf, 'hadoop.streaming.jar': streamingJar } = settings;
  return command ? { command, conf, streamingJar } : undefined;
}

/** `tuning` replaces the flags for a short life, which a JVM that runs users' classes must not have. */
export async function hadoopClient(
  settings: Settings,
  say: (line: string) => void,
  tuning?: string[],
): Promise<HadoopClient> {
  const installation = installationOf(settings);
  if (installation) return siteClient(installation, familyOf(settings), tuning);
  const toolkit = await prepareToolkit(profileOf(settings['hadoop.version']), say);
  return toolkitClient(toolkit, settings['hadoop.conf'], tuning);
}

function loginOf(settings: Settings): Login {
  const cluster = [settings['hadoop.command'], settings['hadoop.conf']].join();
  const known = logins.get(cluster);
  if (known) return known;
  const helper = new Helper(hookedJvm ?? (() => hadoopClient(settings, () => {})));
  const ticketHolder = async (): Promise<string> => {
    if (!(await hasOnlyTokens(settings))) return hadoopUser(settings);
    throw new BridgeError(
      'REFUSED',
      `This takes a Kerberos ticket, and there are only delegation tokens. ${RUN_KINIT}`,
    );
  };
  const login = { helper, login: loginByKerberos(helper, ticketHolder) };
  logins.set(cluster, login);
  return login;
}

export function helperOf(settings: Settings): Helper {
  return loginOf(settings).helper;
}

/** Asks Hadoop's client about jobs by their ids. It is a JVM of its own, since a slow answer must not hold up a login. */
export function jobHelperOf(settings: Settings): Helper {
  const login = loginOf(settings);
  login.jobs ??= new Helper(() => hadoopClient(settings, () => {}));
  login.jobs.keytab = login.helper.keytab;
  return login.jobs;
}

/** Makes this process log in with the daemon's keytab, if one is set, instead of a ticket. */
export function useDaemonKeytab(settings: Settings): void {
  const { 'daemon.principal': principal, 'daemon.keytab': file } = settings;
  if (!principal !== !file) {
    const what = 'Only one of mrbridge.daemon.principal and mrbridge.daemon.keytab is set.';
    throw new BridgeError('BAD_CONFIG', `${what} Set both, or neither to use a ticket.`);
  }
  if (file) helperOf(settings).keytab = { principal, file: resolve(file) };
}

async function identityOf(settings: Settings): Promise<Identity> {
  const login = loginOf(settings);
  login.identity ??= await login.helper.identity();
  return login.identity;
}

/** Who this process is to Hadoop. Under Kerberos that is for the ticket and the site's rules to say. */
export async function hadoopUser(settings: Settings): Promise<string> {
  return settings['hadoop.kerberos'] ? (await identityOf(settings)).user : currentUser();
}

/** Whether this process has delegation tokens and no ticket. Hadoop's client takes those, but its web servers do not. */
export async function hasOnlyTokens(settings: Settings): Promise<boolean> {
  return settings['hadoop.kerberos'] && (await identityOf(settings)).by === 'tokens';
}

/** Undefined unless this process acts for `user` with another's login. */
export async function proxiedUser(settings: Settings, user: string): Promise<string | undefined> {
  if (!settings['hadoop.kerberos']) return undefined;
  const identity = await identityOf(settings);
  // A service submits in its users' names, so what is made for a job must be theirs.
  if (hookedJvm && user !== identity.user) return user;
  return identity.by === 'proxy' ? identity.user : undefined;
}

function trustSite(settings: Settings): void {
  const file = settings['hadoop.tls.ca'];
  const pem = file ? readIfPresent(file) : undefined;
  if (file && pem === undefined)
    throw new BridgeError('BAD_CONFIG', `${file} does not exist. Run "mrbridge attach" again.`);
  alsoTrust(pem);
}

export function connectHdfs(settings: Settings, user: string, retryTimeoutMs: number): WebHdfs {
  trustSite(settings);
  const url = settings['hdfs.url'];
  if (!settings['hadoop.kerberos']) return new WebHdfs({ url, user }, retryTimeoutMs);
  const own = loginOf(settings);
  const ownLogin = asProxied(() => proxiedUser(settings, user), own.login);
  const login = own.identity?.user === user ? ownLogin : onBehalfOf(user, ownLogin);
  return new WebHdfs({ url, user, login, ownClient: own.helper.filesIn(settings['hdfs.uri']) }, retryTimeoutMs);
}

export function masterAddress(settings: Settings): string {
  return settings[familyOf(settings).masterSetting];
}

export function connectMaster(settings: Settings): Master {
  trustSite(settings);
  const kerberos = settings['hadoop.kerberos'] ? loginOf(settings) : undefined;
  return familyOf(settings).connect(masterAddress(settings), currentUser(), {
    kerberos,
    history: settings['history.url'],
  });
}
