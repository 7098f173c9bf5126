import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { cachedFolder } from '../../../bridge/base/files.ts';
import { scratch } from '../config/scratch.ts';

test('a cache whose file is cut short or gone is built again, and a whole one is not', async (t) => {
  const folder = join(scratch(t, {}), 'cache');
  const jar = join(folder, 'a b.jar');
  let builds = 0;
  const fetch = () => cachedFolder(folder, async (into) => writeFileSync(join(into, 'a b.jar'), `build ${++builds}`));
  for (const [damage, expected] of [
    [() => {}, 1],
    [() => {}, 1],
    [() => writeFileSync(jar, 'b'), 2],
    [() => rmSync(jar), 3],
  ]) {
    damage();
    await fetch();
    t.is(readFileSync(jar, 'utf8'), `build ${expected}`);
  }
});
