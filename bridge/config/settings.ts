import { statSync } from 'node:fs';
import { join } from 'node:path';
import { closest, distance } from 'fastest-levenshtein';
import { BridgeError } from '../base/errors.ts';
import { siteFolder } from '../base/paths.ts';
import { readText } from '../base/text-file.ts';
import { readClusterFile } from './cluster-file.ts';
import { makeHomePrivate } from './home.ts';
import { PREFIX, SCHEMA, SECRETS, type SettingName, type Settings, type SettingValues, variableOf } from './schema.ts';

/** One value, with where it came from. */
interface Given {
  name: string;
  value: string;
  source: string;
  /** Why it could not be made out. */
  fault?: string;
}

const NAMES = Object.keys(SCHEMA) as SettingName[];
const SETTINGS_FILE = 'mrbridge.properties';
/** An unknown variable this close to a known one is taken for a slip; others may be the user's own. */
const TYPO_DISTANCE = 2;
/** Refused like any unknown name, but too unlike its successor for the hint to find that. */
const FORMER_TIMEOUT = 'patience.seconds';
const HADOOPS = /^(mapred|mapreduce|yarn|stream|dfs|fs|io|ipc|tez)\./;

/** Why it cannot be used, if that is so. */
function faultIn({ name, value, source, fault }: Given): string | undefined {
  if (fault) return fault;
  if (Object.hasOwn(SCHEMA, name)) {
    if (parsed(name, value).success) return undefined;
    const shown = SECRETS.includes(name) ? 'that' : `"${value}"`;
    return `${source}: ${PREFIX}${name} cannot be ${shown}. Use ${SCHEMA[name as SettingName].expects}.`;
  }
  if (HADOOPS.test(name)) {
    const next = 'Give it with -D or in a -conf file, or put it in the mapred-site.xml of mrbridge.hadoop.conf.';
    return `${source}: ${name} is a property of Hadoop's, not a setting of mrbridge. ${next}`;
  }
  const meant = name === FORMER_TIMEOUT ? 'retry.timeout.seconds' : closest(name, NAMES);
  return `${source}: there is no setting ${PREFIX}${name}. Did you mean ${PREFIX}${meant}?`;
}

function parsed(name: string, value: string): { success: boolean; data?: unknown } {
  return SCHEMA[name as SettingName].type.safeParse(SECRETS.includes(name) ? value : value.trim());
}

function apply(settings: Settings, given: Given[]): Settings {
  const fault = given.map(faultIn).find(Boolean);
  if (fault) throw new BridgeError('BAD_CONFIG', fault);
  return { ...settings, ...Object.fromEntries(given.map(({ name, value }) => [name, parsed(name, value).data])) };
}

function unreadable(fault: string): Given {
  return { name: '', value: '', source: '', fault };
}

/** Lines of `name = value` or `name: value`. The prefix and the quotes are optional, and case does not count. */
function fromFile(file: string): Given[] {
  return (statSync(file, { throwIfNoEntry: false }) ? readText(file) : '').split(/\r\n|\r|\n/).flatMap((raw, index) => {
    const line = raw.trim();
    const source = `${file}, line ${index + 1}`;
    if (line === '' || /^[#!;]/.test(line)) return [];
    const match = /^([\w.-]+)\s*[=:]\s*(["']?)(.*)\2$/.exec(line);
    if (!match) return [unreadable(`${source}: write a setting as name=value, or a comment after #.`)];
    return [{ name: match[1].toLowerCase().replace(/^mrbridge\./, ''), value: match[3], source }];
  });
}

function fromEnvironment(environment: NodeJS.ProcessEnv): Given[] {
  const names = [...NAMES, FORMER_TIMEOUT];
  const variables = names.map(variableOf);
  return Object.entries(environment).flatMap(([variable, value]) => {
    if (!/^MRBRIDGE_(?!(HOME|SITE)$)/.test(variable) || !value) return [];
    const nearest = closest(variable, variables);
    if (nearest === variable) return [{ name: names[variables.indexOf(variable)], value, source: variable }];
    if (distance(variable, nearest) > TYPO_DISTANCE) return [];
    return [unreadable(`There is no setting ${variable}. Did you mean ${nearest}?`)];
  });
}

function fromFolder(folder: string, stored: SettingValues): Given[] {
  return [
    ...Object.entries(stored).map(([name, value]) => ({ name, value, source: join(folder, 'cluster.json') })),
    ...fromFile(join(folder, SETTINGS_FILE)),
  ];
}

/** In rising precedence. The machine's settings do not hold for a home that has another cluster. */
function allGiven(home: string, environment: NodeJS.ProcessEnv, stored: SettingValues): Given[] {
  const site = siteFolder(environment);
  const [machines, own] = [fromFolder(site, readClusterFile(site)?.settings ?? {}), fromFolder(home, stored)];
  const [machinesId, ownId] = [machines, own].map(
    (given) => given.findLast(({ name }) => name === 'cluster.id')?.value,
  );
  return [
    ...NAMES.map((name) => ({ name, value: SCHEMA[name].fallback, source: 'default' })),
    ...(ownId === undefined || ownId === machinesId ? machines : []),
    ...own,
    ...fromEnvironment(environment),
  ];
}

/** To be shown, so with no secret in it. */
export function settingsInForce(home: string, environment: NodeJS.ProcessEnv = process.env): Given[] {
  const given = allGiven(home, environment, readClusterFile(home)?.settings ?? {});
  const settings = apply({} as Settings, given);
  const sources = new Map(given.map(({ name, source }) => [name, source]));
  return NAMES.map((name) => ({
    name: PREFIX + name,
    value: SECRETS.includes(name) && settings[name] ? '(hidden)' : String(settings[name]),
    source: sources.get(name) as string,
  }));
}

export function loadSettings(
  home: string,
  environment: NodeJS.ProcessEnv = process.env,
  stored: SettingValues = readClusterFile(home)?.settings ?? {},
): Settings {
  return apply({ home } as Settings, allGiven(home, environment, stored));
}

/** Lays the `mrbridge.*` properties of one job over the settings. */
export function withJobProperties(settings: Settings, properties: Iterable<[string, string]>): Settings {
  const given = [...properties]
    .filter(([name]) => name.toLowerCase().startsWith(PREFIX))
    .map(([name, value]) => ({ name: name.slice(PREFIX.length).toLowerCase(), value, source: `-D ${name}` }));
  const secret = given.find(({ name }) => SECRETS.includes(name));
  if (secret) {
    const next = `Put it in ${SETTINGS_FILE} or ${variableOf(secret.name)}.`;
    throw new BridgeError(
      'BAD_CONFIG',
      `A password given with -D would be readable in the job's configuration. ${next}`,
    );
  }
  return apply(settings, given);
}

function withCluster(home: string, isWanted: (given: Given) => boolean): Settings | BridgeError {
  const stored = readClusterFile(home);
  // An earlier release left homes open. A folder with no cluster in it may be anything, and is left alone.
  if (stored) makeHomePrivate(home, stored.local !== undefined);
  const settings = apply({ home } as Settings, allGiven(home, process.env, stored?.settings ?? {}).filter(isWanted));
  if (settings['cluster.id'] !== '') return settings;
  const next = 'Run "mrbridge cluster up" for a local one, or "mrbridge attach" for one that exists.';
  return new BridgeError('BAD_CONFIG', `${home} has no cluster. ${next}`);
}

/** The settings, for a command that cannot work without a cluster. */
export function loadClusterSettings(home: string): Settings {
  const settings = withCluster(home, () => true);
  if (settings instanceof BridgeError) throw settings;
  return settings;
}

/** For Hadoop's own commands, which a slip in a setting must not stop. Without a cluster, it returns the error. */
export function usableClusterSettings(home: string): Settings | BridgeError {
  return withCluster(home, (given) => !faultIn(given));
}
