import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import test from 'ava';
import { packagePath } from '../../bridge/base/paths.ts';

/** From the top down. */
const LAYERS = ['cli', 'submit', 'cluster', 'data', 'control', 'messages', 'config', 'clients', 'base'];
/** Static, dynamic and bare imports, and re-exports, of a relative path. */
const IMPORT = /\b(?:from|import)\s*\(?\s*['"](\.[^'"]*)['"]/g;

const layerOf = (path: string): string => path.split(sep)[0];

/** The package's entry point stands above every layer. */
const sources = readdirSync(packagePath('bridge'), { recursive: true, encoding: 'utf8' }).filter(
  (path) => path.endsWith('.ts') && path !== 'index.ts',
);
const imports = sources.flatMap((file) =>
  [...readFileSync(packagePath('bridge', file), 'utf8').matchAll(IMPORT)].map(([, path]) => {
    const target = join(dirname(file), path);
    return { from: layerOf(file), to: layerOf(target), text: `${file} imports ${target}` };
  }),
);

test('every source file is in a known layer, and imports are found in each', (t) => {
  t.deepEqual(new Set(sources.map(layerOf).sort()), new Set(LAYERS.toSorted()));
  t.deepEqual(new Set(imports.map(({ from }) => from).sort()), new Set(LAYERS.toSorted()));
});

test('imports only point down', (t) => {
  const upward = imports.filter(({ from, to }) => LAYERS.indexOf(to) < LAYERS.indexOf(from));
  t.deepEqual(
    upward.map(({ text }) => text),
    [],
  );
});

test('the data plane and the control plane never import each other', (t) => {
  const across = imports.filter(({ from, to }) => [from, to].sort().join() === 'control,data');
  t.deepEqual(
    across.map(({ text }) => text),
    [],
  );
});
