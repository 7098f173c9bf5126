import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Driver } from './driver.ts';

/** The configuration folders of a local cluster's client and daemons, by a pattern for their names. */
export function confFolders(driver: Driver, parts: RegExp) {
  const all = dirname(driver.settings['hadoop.conf']);
  return readdirSync(all)
    .filter((name) => parts.test(name))
    .map((name) => join(all, name));
}

/** Marks properties final, until the test ends, in the site files of the parts whose names match. */
export function markFinal(t, driver: Driver, parts: RegExp, properties: Record<string, string | number>) {
  const files = confFolders(driver, parts).map((folder) => join(folder, 'mapred-site.xml'));
  if (files.length === 0) throw new Error(`no part matches ${parts}`);
  const added = Object.entries(properties).map(
    ([name, value]) => `<property><name>${name}</name><value>${value}</value><final>true</final></property>`,
  );
  for (const file of files) {
    const before = readFileSync(file, 'utf8');
    writeFileSync(file, before.replace('</configuration>', `${added.join('')}$&`));
    t.teardown(() => existsSync(file) && writeFileSync(file, before));
  }
}
