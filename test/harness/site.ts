import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { execa } from 'execa';
import type { Driver } from './driver.ts';

/** Marks properties final, until the test ends, in the site files of the parts whose names match. */
export async function markFinal(t, driver: Driver, parts: RegExp, properties: Record<string, string | number>) {
  const { stdout } = await execa('find', [driver.home, '-path', '*/conf/*', '-name', 'mapred-site.xml'], {
    lines: true,
  });
  const files = stdout.filter((file) => parts.test(file.split('/').at(-2)));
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
