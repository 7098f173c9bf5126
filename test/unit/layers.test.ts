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

/** Each as the way from one of its members back to it. */
function circlesIn(edges: [from: string, to: string][]): string[] {
  const circles: string[] = [];
  const visited = new Set<string>();
  const visit = (node: string, way: string[]): void => {
    if (way.includes(node)) circles.push([...way.slice(way.indexOf(node)), node].join(' → '));
    if (visited.has(node)) return;
    visited.add(node);
    for (const [from, to] of edges) if (from === node) visit(to, [...way, node]);
  };
  for (const [from] of edges) visit(from, []);
  return [...new Set(circles)];
}

const imported = sources.flatMap(({ file, imports }) => imports.map((target): [string, string] => [file, target]));

/** The two folders at which the paths part, if both go on into one. */
function siblingFolders([file, target]: [string, string]): [string, string][] {
  const [from, to] = [file, target].map((path) => dirname(path).split(sep));
  const depth = from.findIndex((name, i) => name !== to[i]) + 1;
  return depth > 0 && depth <= to.length ? [[join(...from.slice(0, depth)), join(...to.slice(0, depth))]] : [];
}

test('a circle of files or of folders would be found', (t) => {
  const edges: [string, string][] = [
    ['a/x/1.ts', 'a/y/z/2.ts'],
    ['a/y/z/2.ts', 'a/3.ts'],
    ['a/3.ts', 'a/x/1.ts'],
    ['a/y/4.ts', 'a/x/5.ts'],
  ];
  t.deepEqual(circlesIn(edges), ['a/x/1.ts → a/y/z/2.ts → a/3.ts → a/x/1.ts']);
  t.deepEqual(circlesIn(edges.flatMap(siblingFolders)), ['a/x → a/y → a/x']);
});

test('no files import each other in a circle, even for types', (t) => {
  t.deepEqual(circlesIn(imported), []);
});

test('nor do the subfolders of one folder', (t) => {
  t.deepEqual(circlesIn(imported.flatMap(siblingFolders)), []);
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
