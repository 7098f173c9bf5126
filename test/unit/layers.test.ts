import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import test from 'ava';
import { packagePath } from '../../bridge/base/paths.ts';

/** From the top down. Folders of one layer know nothing of each other. */
const LAYERS = [
  ['cli'],
  ['cluster', 'debug', 'lookup'],
  ['submit', 'daemon', 'relay', 'agent'],
  ['rerun', 'dashboard', 'daemon-client'],
  ['history'],
  ['diagnosis'],
  ['shuffle', 'control', 'job'],
  ['records', 'config'],
  ['toolchain'],
  ['hadoop', 'kafka'],
  ['base'],
];
/** Static, dynamic and bare imports, and re-exports, of a relative path. */
const IMPORT = /\b(?:from|import)\s*\(?\s*['"](\.[^'"]*)['"]/g;

const folderOf = (path: string) => path.split(sep)[0];
const layerOf = (path: string) => LAYERS.findIndex((folders) => folders.includes(folderOf(path)));

function sourcesIn(top: string) {
  return readdirSync(packagePath(top), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => {
      const text = readFileSync(packagePath(top, file), 'utf8');
      return { file, text, imports: [...text.matchAll(IMPORT)].map(([, path]) => join(dirname(file), path)) };
    });
}

/** The package's entry point stands above every layer. */
const sources = sourcesIn('bridge').filter(({ file }) => file !== 'index.ts');
const filesWhere = (holds, among = sources) => among.filter(holds).map(({ file }) => file);

test('every source file is in a known folder, and imports are found in each', (t) => {
  const folders = new Set(LAYERS.flat().sort());
  t.deepEqual(new Set(sources.map(({ file }) => folderOf(file)).sort()), folders);
  t.deepEqual(
    new Set(
      filesWhere(({ imports }) => imports.length > 0)
        .map(folderOf)
        .sort(),
    ),
    folders,
  );
});

test('imports between folders only point down', (t) => {
  const wrong = sources.flatMap(({ file, imports }) =>
    imports
      .filter((target) => folderOf(target) !== folderOf(file) && layerOf(target) <= layerOf(file))
      .map((target) => `${file} imports ${target}`),
  );
  t.deepEqual(wrong, []);
});

test('no test imports a benchmark', (t) => {
  t.deepEqual(
    filesWhere(({ imports }) => imports.some((target) => target.startsWith('../bench/')), sourcesIn('test')),
    [],
  );
});

test('only the Hadoop seam knows the families apart', (t) => {
  const outside = sources.filter(({ file }) => !/^(hadoop|cluster\/local)\/(classic\b|yarn\b|versions\.ts)/.test(file));
  t.deepEqual(
    filesWhere(({ imports }) => imports.some((target) => /^hadoop\/(classic|yarn)\//.test(target)), outside),
    [],
  );
  // Naming a family, or telling them apart by a folder or by which master is set.
  const branch =
    /['"](classic|yarn)['"]|\.folder\s*[!=]==|\.jobtracker\s*([!=]==|\?|\|\||&&)|if \(!?(settings\.)?jobtracker\)/;
  t.deepEqual(
    filesWhere(({ text }) => branch.test(text), outside),
    [],
  );
  t.deepEqual(filesWhere(({ text }) => branch.test(text)).sort(), [
    'hadoop/classic/family.ts',
    'hadoop/versions.ts',
    'hadoop/yarn/addresses.ts',
    'hadoop/yarn/family.ts',
  ]);
});

test('only the kafka folder uses kafkajs', (t) => {
  t.deepEqual([...new Set(filesWhere(({ text }) => /from 'kafkajs/.test(text)).map(folderOf))], ['kafka']);
});
