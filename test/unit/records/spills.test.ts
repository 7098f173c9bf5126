import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { localFolders } from '../../../bridge/agent/reduce/local-folders.ts';
import { SecretKey } from '../../../bridge/base/encryption.ts';
import { packagePath } from '../../../bridge/base/paths.ts';
import { JobConf } from '../../../bridge/hadoop/conf/job-conf.ts';
import { SortedRunStore } from '../../../bridge/records/merge/sorted-run-store.ts';
import { SpillFile } from '../../../bridge/records/merge/spill-file.ts';
import { SpillFolders } from '../../../bridge/records/merge/spill-folders.ts';
import { drain, segmentOf } from './records.ts';

/** Folders that do not exist yet. */
function disks(t, count: number): string[] {
  const root = mkdtempSync(join(tmpdir(), 'mrbridge-disks-'));
  t.teardown(() => rmSync(root, { recursive: true }));
  return Array.from({ length: count }, (_, n) => join(root, `disk-${n}`));
}

function openSpillsIn(folder: string): number {
  const links = readdirSync('/proc/self/fd').map((name) => `/proc/self/fd/${name}`);
  return links.filter((link) => existsSync(link) && dirname(readlinkSync(link)) === folder).length;
}

async function spillRuns(t, folders: string[], count: number) {
  const store = new SortedRunStore({ budgetBytes: 1, folders, order: undefined });
  t.teardown(() => store.close());
  const records = Array.from({ length: count }, (_, n) => ({ key: `key ${n}`, value: 'v', count: 1 }));
  for (const [rank, record] of records.entries()) {
    const run = segmentOf([record]);
    await store.add(rank, run.length, [run]);
  }
  t.deepEqual(drain(store.merged()), records);
}

test('spills go over all folders in turn', async (t) => {
  const folders = disks(t, 3);
  await spillRuns(t, folders, 6);
  t.deepEqual(folders.map(openSpillsIn), [2, 2, 2]);
});

test('a folder that cannot be written is passed over, and named if there is no other', async (t) => {
  const [broken, sound] = disks(t, 2);
  writeFileSync(broken, '');
  await spillRuns(t, [broken, sound], 4);
  t.is(openSpillsIn(sound), 4);
  await t.throwsAsync(spillRuns(t, [broken], 1), { code: 'REFUSED', message: new RegExp(`spill to ${broken}: `) });
});

test('a folder with no room for a spill is tried last', (t) => {
  const [roomy] = disks(t, 1);
  mkdirSync(roomy);
  // The kernel gives this file system no free blocks.
  const folders = new SpillFolders(['/proc', roomy]);
  for (let turn = 0; turn < 2; turn++) t.deepEqual(folders.next(1), [roomy, '/proc']);
});

const SPILL = `
const { randomBytes } = await import('node:crypto');
const { SpillFile } = await import(process.argv[1]);
const [file, written, pieces] = [new SpillFile(process.argv.slice(3), { compresses: true }), [], []];
try {
  while (written.length < Number(process.argv[2])) file.append(written[written.push(randomBytes(100_000)) - 1]);
  const [read, into] = [file.reader(), Buffer.alloc(70_000)];
  for (let count = read(into); count > 0; count = read(into)) pieces.push(Buffer.from(into.subarray(0, count)));
  console.log(Buffer.concat(pieces).equals(Buffer.concat(written)) ? 'whole' : 'damaged');
} catch (error) {
  console.log(error.code, error.message);
}`;

/** Each folder takes 1 MiB. A limit on file size makes the kernel refuse the rest, and needs no root. */
async function spillUnderLimit(folders: string[], megabytes: number): Promise<string> {
  const node = [process.execPath, '--import=tsx', '--input-type=module', '-e', SPILL];
  const args = [packagePath('bridge', 'records', 'merge', 'spill-file.ts'), String(megabytes * 10), ...folders];
  return (await execa('sh', ['-c', 'ulimit -f 2048; exec "$@"', 'sh', ...node, ...args])).stdout;
}

test('a spill that fills its folder goes on in the next', async (t) => {
  t.is(await spillUnderLimit(disks(t, 3), 2.5), 'whole');
});

test('a spill that no folder will take names them all, and leaves no file', async (t) => {
  const folders = disks(t, 2);
  const outcome = await spillUnderLimit(folders, 2.5);
  t.true(outcome.startsWith(`DISK_FULL The disk is full at ${folders.join(', ')}, where a reducer spills.`), outcome);
  t.deepEqual(
    folders.flatMap((folder) => readdirSync(folder)),
    [],
  );
});

for (const key of [undefined, new SecretKey()]) {
  test(`a compressed spill is small, and reads back whole${key ? ' when it is encrypted too' : ''}`, (t) => {
    const file = new SpillFile(disks(t, 1), { key, compresses: true });
    t.teardown(() => file.close());
    const blocks = [Buffer.alloc(2_000_000, 'a line\n'), Buffer.alloc(0), randomBytes(70_000)];
    for (const block of blocks) file.append(block);
    t.true(file.bytes < 100_000, String(file.bytes));
    const [read, into, pieces] = [file.reader(), Buffer.alloc(50_000), []];
    for (let count = read(into); count > 0; count = read(into)) pieces.push(Buffer.from(into.subarray(0, count)));
    t.true(Buffer.concat(pieces).equals(Buffer.concat(blocks)));
  });
}

test("a task's folders are those that its own Hadoop would read", (t) => {
  const both = { 'mapred.local.dir': '/a, /b,', 'mapreduce.cluster.local.dir': '/c,file:///d' };
  const foldersOf = (properties, knowsNewNames) =>
    localFolders(new JobConf(Object.entries(properties), { knowsNewNames }), '/scratch');
  t.deepEqual(foldersOf(both, false), ['/a', '/b']);
  t.deepEqual(foldersOf(both, true), ['/c', '/d']);
  t.deepEqual(foldersOf({}, true), ['/scratch']);
});
