import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { XMLBuilder, XMLParser } from 'fast-xml-parser';
import { BridgeError, messageOf } from '../../base/errors.ts';
import { readText } from '../../base/text-file.ts';
import type { Lookup } from './site-addresses.ts';

export type Properties = Record<string, string>;
/** Properties by the file that they belong in, such as `core-site.xml`. */
export type SiteFiles = Record<string, Properties>;

/** One element in the parser's ordered form: `{ name: children, ':@': attributes }`. */
type Element = Record<string, Element[]> & { '#text'?: string; ':@'?: Record<string, string> };

const SITE_FILES = ['core-site.xml', 'hdfs-site.xml', 'yarn-site.xml', 'mapred-site.xml'];
const MAX_INCLUDE_DEPTH = 10;
/** Hadoop's own limit. */
const MAX_SUBSTITUTIONS = 20;

const parser = new XMLParser({
  preserveOrder: true,
  removeNSPrefix: true,
  ignoreAttributes: false,
  attributeNamePrefix: '',
  parseTagValue: false,
  // Despite its name, this is also the switch for XML's own character references, such as &#9;.
  htmlEntities: true,
});

function parse(file: string): Element[] {
  try {
    return parser.parse(readText(file), true);
  } catch (error) {
    throw new BridgeError('BAD_CONFIG', `${file} cannot be read as XML: ${messageOf(error)} Fix it and try again.`);
  }
}

function* propertiesIn(elements: Element[], file: string, depth: number): Generator<Element> {
  for (const element of elements) {
    if (element.property) yield element;
    else if (element.configuration) yield* propertiesIn(element.configuration, file, depth);
    else if (element.include) {
      if (depth >= MAX_INCLUDE_DEPTH) {
        throw new BridgeError('BAD_CONFIG', `${file} nests includes over ${depth} deep. Look for one that loops.`);
      }
      const included = resolve(dirname(file), element[':@']?.href?.replace(/^file:(\/\/)?/, '') ?? '');
      const fallback = element.include.find((child) => child.fallback)?.fallback;
      if (fallback && !existsSync(included)) yield* propertiesIn(fallback, file, depth);
      else yield* propertiesIn(parse(included), included, depth + 1);
    }
  }
}

/** Hadoop 3 also takes a property's parts as attributes. */
function textOf(element: Element, name: string): string {
  const children = element.property.find((child) => child[name])?.[name];
  return children?.map((child) => child['#text'] ?? '').join('') ?? element[':@']?.[name] ?? '';
}

/** Reads Hadoop configuration files in order. A later value wins unless an earlier one is final. */
export function readSiteFiles(files: string[]): Properties {
  const properties: Properties = {};
  const finals = new Set<string>();
  for (const file of files) {
    for (const property of propertiesIn(parse(file), file, 0)) {
      const name = textOf(property, 'name');
      const value = textOf(property, 'value');
      if (value !== '' && !finals.has(name)) properties[name] = value;
      if (textOf(property, 'final') === 'true') finals.add(name);
    }
  }
  return properties;
}

export function readSiteFolder(directory: string): Properties {
  return readSiteFiles(SITE_FILES.map((name) => join(directory, name)).filter((file) => existsSync(file)));
}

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

export function siteXml(properties: Properties): string {
  const property = Object.entries(properties).map(([name, value]) => ({ name, value }));
  return `<?xml version="1.0"?>\n${new XMLBuilder({ format: true }).build({ configuration: { property } })}`;
}
