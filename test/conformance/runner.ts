import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { unzipSync } from 'node:zlib';
import test from 'ava';
import { execa } from 'execa';
import { packagePath } from '../../bridge/base/paths.ts';
import { DEFAULT_VERSION } from '../../bridge/hadoop/versions.ts';
import { type Driver, STOCK_STREAMING } from '../harness/driver.ts';
import { inTurn, sharedCluster } from '../harness/jobs.ts';
import { condensed, stockAnswer } from '../harness/recorded.ts';

const FOLDER = packagePath('test', 'conformance', 'cases');
const CASES = readdirSync(FOLDER).flatMap((file) => JSON.parse(readFileSync(join(FOLDER, file), 'utf8')));
/** One of each kind of job that has a path of its own through the adapter. `npm test` runs these. */
export const CORE = ['sort-secondary', 'combine-aggregate', 'format-typedbytes', 'task-side-files'];
/** These spend a minute or so asleep, so they go first and take nobody's turn. */
const SLEEPY = /silent-task|keeps-task-alive/;

async function contentOf(file, cwd: string) {
  if (file.shell === undefined)
    return file.base64 === undefined ? (file.text ?? file) : Buffer.from(file.base64, 'base64');
  const options = { cwd, env: { LC_ALL: 'C' }, encoding: 'buffer', stripFinalNewline: false } as const;
  return (await execa('sh', ['-ec', file.shell], options)).stdout;
}

async function layOut({ files = {}, put = [] }, cwd: string, upload: string) {
  for (const folder of [cwd, upload]) mkdirSync(folder, { recursive: true });
  for (const [name, file] of Object.entries(files)) {
    const isFolder = name.endsWith('/');
    mkdirSync(join(cwd, isFolder ? name : dirname(name)), { recursive: true });
    if (!isFolder) writeFileSync(join(cwd, name), await contentOf(file, cwd), { mode: file.mode ?? '644' });
  }
  for (const name of put) cpSync(join(cwd, name), join(upload, name), { recursive: true });
}

async function* filesUnder(driver: Driver, folder: string, prefix = '') {
  const listing = await driver.hdfs.query(folder, 'LISTSTATUS');
  for (const status of listing?.FileStatuses?.FileStatus ?? listing?.HdfsFileStatus ?? []) {
    // Each second name is 0.20.205's.
    const [name, length] = [status.pathSuffix ?? status.localName, status.length ?? status.len];
    const path = `${folder}/${name}`;
    if (status.type !== 'DIRECTORY' && !status.isDir)
      yield [prefix + name, length > 0 ? await buffer(driver.hdfs.read({ path }, 0, length)) : Buffer.alloc(0)];
    else if (name !== '_logs') yield* filesUnder(driver, path, `${prefix}${name}/`);
  }
}

/** In the way in which the case gives that file. */
function describe(bytes: Buffer, expected) {
  if (expected?.sha256) return { bytes: bytes.length, sha256: createHash('sha256').update(bytes).digest('hex') };
  return expected?.base64
    ? { base64: bytes.toString('base64') }
    : new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
}

async function outputOf(driver: Driver, folder: string, { compare, expect }) {
  const files = new Map<string, Buffer>();
  for await (const [name, stored] of filesUnder(driver, folder)) {
    const bytes = /\.(gz|deflate)$/.test(name) ? unzipSync(stored) : stored;
    const sorted = () =>
      Buffer.from(
        bytes
          .toString('latin1')
          .split(/(?<=\n)/)
          .sort()
          .join(''),
        'latin1',
      );
    files.set(name, compare === 'sorted-lines' ? sorted() : bytes);
  }
  const parts = compare === 'unordered-parts' ? [...files.keys()].filter((name) => name.startsWith('part-')) : [];
  for (const [i, bytes] of parts
    .map((name) => files.get(name))
    .sort(Buffer.compare)
    .entries())
    files.set(parts[i], bytes);
  return Object.fromEntries([...files].map(([name, bytes]) => [name, describe(bytes, expect.files[name])]));
}

/** Declares one test for each case whose name is chosen. */
export function testCases(isChosen: (name: string) => boolean) {
  const driver = sharedCluster();
  const cases = CASES.filter(({ name }) => isChosen(name));
  const scratch = mkdtempSync(join(driver.home, 'conformance-'));
  const rootOf = (side: string) => `/tmp/${basename(scratch)}-${side}`;
  // What a case expects is what the default release gave. Any other has a recording, or is asked.
  const isDefault = driver.settings['hadoop.version'] === DEFAULT_VERSION;
  test.before(async () => {
    for (const each of cases) await layOut(each, join(scratch, each.name), join(scratch, 'upload', each.name));
    for (const side of isDefault ? ['bridge'] : ['bridge', 'stock'])
      await driver.must(['fs', '-put', join(scratch, 'upload'), rootOf(side)]);
  });
  const run = async (each, side: string) => {
    const dir = `${rootOf(side)}/${each.name}`;
    const places = { dir, in: `${dir}/in`, out: `${dir}/out` };
    const streaming = (args: string[]) => [
      ...(side === 'stock' ? STOCK_STREAMING : ['streaming']),
      ...args.map((arg) => arg.replace(/\{(dir|in|out)\}/g, (_, name) => places[name])),
    ];
    const options = {
      cwd: join(scratch, each.name),
      timeout: 280_000,
      env: { MRBRIDGE_GROUP: process.env.MRBRIDGE_GROUP ?? 'always' },
    };
    // An older release may refuse them, and then both sides do.
    for (const args of each.before ?? []) await driver[isDefault ? 'must' : 'run'](streaming(args), options);
    const { exitCode, stderr } = await driver.run(streaming(each.args), options);
    return { log: stderr, exit: exitCode, files: await outputOf(driver, places.out, each) };
  };
  for (const each of cases) {
    const inOrder = (side: string) => (SLEEPY.test(each.name) ? run(each, side) : inTurn(() => run(each, side)));
    test(each.name, async (t) => {
      const { why, cause, ...job } = each;
      const { expect } = job;
      const ask = async () => {
        const { log, ...answer } = await inOrder('stock');
        t.notRegex(log, /Shuffle: (auto|push|pull)/);
        return answer;
      };
      const [{ log, ...bridged }, { exit, files }] = await Promise.all([
        inOrder('bridge'),
        isDefault ? expect : stockAnswer(t, driver, job, ask),
      ]);
      t.deepEqual(isDefault ? bridged : condensed(bridged), { exit, files }, log);
      if (expect.exit !== 0) t.truthy(cause, 'a case that fails must give its cause');
      if (cause && exit !== 0) t.regex(log, new RegExp(cause));
      // Or a cluster that runs no job at all would pass.
      if (each.name === CORE[0]) t.is(exit, 0, log);
      if ((exit === 0) !== (each.expect.exit === 0)) t.log(`This release itself exits with ${exit}.`);
      // Falling back would pass for the same.
      t.notRegex(log, /The bridge could not finish|Shuffle: stock \(Hadoop /);
    });
  }
}
