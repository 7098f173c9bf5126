import { readFileSync } from 'node:fs';
import test from 'ava';
import { packagePath } from '../../../bridge/base/paths.ts';
import { SCHEMA } from '../../../bridge/config/schema.ts';

test('the table in docs/configuration.md is the schema', (t) => {
  const rows = readFileSync(packagePath('docs', 'configuration.md'), 'utf8').match(/^\| `mrbridge\.[\w.]+` \|.*/gm);
  const expected = Object.entries(SCHEMA).map(
    ([name, { expects, fallback, meaning }]) =>
      `| \`mrbridge.${name}\` | ${meaning} | ${expects} | ${fallback && `\`${fallback}\``} |`,
  );
  t.deepEqual(rows, expected);
});
