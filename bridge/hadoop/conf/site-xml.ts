// The parser takes 50 ms to load, so a command that may do without this file imports it late.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { escapeUTF8 } from 'entities/escape';
import { ParseOption, XmlDocument, type XmlNode } from 'libxml2-wasm';
import { xmlRegisterFsInputProviders } from 'libxml2-wasm/lib/nodejs.mjs';
import { BridgeError, messageOf } from '../../base/errors.ts';
import type { Properties } from './properties.ts';

const SITE_FILES = ['core-site.xml', 'hdfs-site.xml', 'yarn-site.xml', 'mapred-site.xml'];

// Sites bring other files in, as entities or by XInclude.
xmlRegisterFsInputProviders();

/** Hadoop 3 also takes a property's parts as attributes. */
function textOf(property: XmlNode, name: string): string {
  return (property.get(`*[local-name()="${name}"]`) ?? property.get(`@${name}`))?.content.trim() ?? '';
}

function propertiesIn(file: string): string[][] {
  let document: XmlDocument | undefined;
  try {
    document = XmlDocument.fromBuffer(readFileSync(file), { url: file, option: ParseOption.XML_PARSE_NOENT });
    document.processXInclude();
    const properties = document.find('//*[local-name()="property"]');
    return properties.map((property) => ['name', 'value', 'final'].map((part) => textOf(property, part)));
  } catch (error) {
    const why = messageOf(error).trim().split('\n')[0];
    throw new BridgeError('BAD_CONFIG', `${file} cannot be read as XML: ${why}. Fix it and try again.`);
  } finally {
    document?.dispose();
  }
}

/** Reads Hadoop configuration files in order. A later value wins unless an earlier one is final. */
export function readSiteFiles(files: string[]): Properties {
  const properties: Properties = {};
  const finals = new Set<string>();
  for (const [name, value, final] of files.flatMap(propertiesIn)) {
    if (value !== '' && !finals.has(name)) properties[name] = value;
    if (final === 'true') finals.add(name);
  }
  return properties;
}

export function readSiteFolder(directory: string): Properties {
  return readSiteFiles(SITE_FILES.map((name) => join(directory, name)).filter((file) => existsSync(file)));
}

export function siteXml(properties: Properties): string {
  const elements = Object.entries(properties).map((property) => {
    const [name, value] = property.map((text) => escapeUTF8(String(text)));
    return `  <property>\n    <name>${name}</name>\n    <value>${value}</value>\n  </property>\n`;
  });
  return `<?xml version="1.0"?>\n<configuration>\n${elements.join('')}</configuration>\n`;
}
