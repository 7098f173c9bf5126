import { BridgeError } from '../../base/errors.ts';
import type { Lookup } from './site-addresses.ts';

export type Properties = Record<string, string>;
/** Properties by the file that they belong in, such as `core-site.xml`. */
export type SiteFiles = Record<string, Properties>;

/** Hadoop's own limit. */
const MAX_SUBSTITUTIONS = 20;

/** The value with each `${name}` filled in. As in Hadoop, an unknown name is left as it is. */
export function expanded(properties: Properties, name: string): string | undefined {
  let value = properties[name];
  for (let round = 0; value !== undefined && round < MAX_SUBSTITUTIONS; round++) {
    const match = /\$\{([^}$\s]+)\}/.exec(value);
    const inner = match && Object.hasOwn(properties, match[1]) ? properties[match[1]] : undefined;
    if (!match || inner === undefined) return value;
    value = value.replace(match[0], () => inner);
  }
  if (value === undefined) return undefined;
  throw new BridgeError('BAD_CONFIG', `${name} refers to itself through its variables. Break the loop.`);
}

export function lookupIn(properties: Properties): Lookup {
  return (...spellings) => {
    const name = spellings.find((spelling) => spelling in properties);
    const value = name && expanded(properties, name)?.trim();
    if (!value?.includes('${')) return value;
    const next = 'Define the variable in a site file, or write the value out.';
    throw new BridgeError('BAD_CONFIG', `${name} is "${value}", with a variable that no site file defines. ${next}`);
  };
}
