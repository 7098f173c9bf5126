import { statSync } from 'node:fs';
import { join } from 'node:path';
import { closest, distance } from 'fastest-levenshtein';
import { BridgeError } from '../base/errors.ts';
import { readText } from '../base/text-file.ts';
import { readClusterFile } from './cluster-file.ts';
import { makeHomePrivate } from './home.ts';
import { PREFIX, SCHEMA, SECRETS, type SettingName, type Settings, type SettingValues, variableOf } from './schema.ts';

/** One value, with where it came from. */
interface Given {
  name: string;
  value: string;
  source: string;
}

const NAMES = Object.keys(SCHEMA) as SettingName[];
const SETTINGS_FILE = 'mrbridge.properties';
/** An unknown variable this close to a known one is taken for a slip; others may be the user's own. */
const TYPO_DISTANCE = 2;
/** Refused like any unknown name, but too unlike its successor for the hint to find that. */
const FORMER_TIMEOUT = 'patience.seconds';
const HADOOPS = /^(mapred|mapreduce|yarn|stream|dfs|fs|io|ipc|tez)\./;

function apply(settings: Settings, given: Given[]): Settings {
  const result: Record<string, unknown> = { ...settings };
  for (const { name, value, source } of given) {
    if (HADOOPS.test(name) && !Object.hasOwn(SCHEMA, name)) {
      const next = 'Give it with -D or in a -conf file, or put it in the mapred-site.xml of mrbridge.hadoop.conf.';
      throw new BridgeError(
        'BAD_CONFIG',
        `${source}: ${name} is a property of Hadoop's, not a setting of mrbridge. ${next}`,
      );
    }
    if (!Object.hasOwn(SCHEMA, name)) {
      const hint = `Did you mean ${PREFIX}${name === FORMER_TIMEOUT ? 'retry.timeout.seconds' : closest(name, NAMES)}?`;
      throw new BridgeError('BAD_CONFIG', `${source}: there is no setting ${PREFIX}${name}. ${hint}`);
    }
    const { type, expects } = SCHEMA[name as SettingName];
    const parsed = type.safeParse(SECRETS.includes(name) ? value : value.trim());
    if (!parsed.success) {
      const shown = SECRETS.includes(name) ? 'that' : `"${value}"`;
      throw new BridgeError('BAD_CONFIG', `${source}: ${PREFIX}${name} cannot be ${shown}. Use ${expects}.`);
    }
    result[name] = parsed.data;
  }
  return result as Settings;
}

/** Lines of `name = value` or `name: value`. The prefix and the quotes are optional, and case does not count. */
function fromFile(file: string): Given[] {
  return (statSync(file, { throwIfNoEntry: false }) ? readText(file) : '').split(/\r\n|\r|\n/).flatMap((raw, index) => {
    const line = raw.trim();
    const source = `${file}, line ${index + 1}`;
    if (line === '' || /^[#!;]/.test(line)) return [];
    const match = /^([\w.-]+)\s*[=:]\s*(["']?)(.*)\2$/.exec(line);
    if (!match) throw new BridgeError('BAD_CONFIG', `${source}: write a setting as name=value, or a comment after #.`);
    return [{ name: match[1].toLowerCase().replace(/^mrbridge\./, ''), value: match[3], source }];
  });
}

function fromEnvironment(environment: NodeJS.ProcessEnv): Given[] {
  const names = [...NAMES, FORMER_TIMEOUT];
  const variables = names.map(variableOf);
  return Object.entries(environment).flatMap(([variable, value]) => {
    if (!variable.startsWith('MRBRIDGE_') || variable === 'MRBRIDGE_HOME' || !value) return [];
    const nearest = closest(variable, variables);
    if (nearest === variable) return [{ name: names[variables.indexOf(variable)], value, source: variable }];
    if (distance(variable, nearest) > TYPO_DISTANCE) return [];
    throw new BridgeError('BAD_CONFIG', `There is no setting ${variable}. Did you mean ${nearest}?`);
  });
}

/** In rising precedence: the defaults, the cluster's own file, the user's file, the environment. */
function allGiven(home: string, environment: NodeJS.ProcessEnv, stored: SettingValues): Given[] {
  return [
    ...NAMES.map((name) => ({ name, value: SCHEMA[name].fallback, source: 'default' })),
    ...Object.entries(stored).map(([name, value]) => ({ name, value, source: join(home, 'cluster.json') })),
    ...fromFile(join(home, SETTINGS_FILE)),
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

/** The settings, for a command that cannot work without a cluster. */
export function loadClusterSettings(home: string): Settings {
  const stored = readClusterFile(home);
  // An earlier release left homes open. A folder with no cluster in it may be anything, and is left alone.
  if (stored) makeHomePrivate(home, stored.local !== undefined);
  const settings = loadSettings(home, process.env, stored?.settings ?? {});
  if (settings['cluster.id'] !== '') return settings;
  const next = 'Run "mrbridge cluster up" for a local one, or "mrbridge attach" for one that exists.';
  throw new BridgeError('BAD_CONFIG', `${home} has no cluster. ${next}`);
}
