import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { packagePath } from '../../../bridge/base/paths.ts';

const SPILL = `
const { SpillFile } = await import(process.argv[1]);
try {
  new SpillFile(process.argv[2]).append(Buffer.alloc(8_000_000));
} catch (error) {
  console.log(error.code, error.message);
}`;

// A limit on file size makes the kernel refuse the write, and needs no root.
test('a spill that the disk will not take names the folder, and leaves no file', async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'mrbridge-full-'));
  t.teardown(() => rmSync(folder, { recursive: true }));
  const node = [process.execPath, '--import=tsx', '--input-type=module', '-e', SPILL];
  const module = packagePath('bridge', 'records', 'spill-file.ts');
  const { stdout } = await execa('sh', ['-c', 'ulimit -f 2048; exec "$@"', 'sh', ...node, module, folder]);
  t.true(stdout.startsWith(`DISK_FULL The disk is full at ${folder}, where a reducer spills.`), stdout);
  t.deepEqual(readdirSync(folder), []);
});
