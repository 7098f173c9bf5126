import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import test from 'ava';
import { build } from 'esbuild';
import { packagePath } from '../../../bridge/base/paths.ts';
import * as agents from '../../harness/memory-shuffle.ts';
import { runAgents } from './agent-model.ts';

const SEEDS = Array.from({ length: 500 }, (_, n) => Math.imul(n + 1, 0x9e3779b1) >>> 0);

test("500 schedules keep every invariant with the agent's own commit and watch", async (t) => {
  const counts = {};
  for (const seed of SEEDS) {
    const seen = await runAgents(agents, seed).catch((error) => t.fail(`With seed ${seed}: ${error.stack}`));
    for (const [what, happened] of Object.entries(seen)) counts[what] = (counts[what] ?? 0) + Number(happened);
  }
  t.log(counts);
  for (const [what, count] of Object.entries(counts)) t.true(count >= 20, `too few schedules ${what}`);
});

/** The two files, and those through which the model reaches them. All others stay the modules that are loaded. */
const BUNDLED = /\/(memory-shuffle|fetcher|map-commit|map-watch)\.ts$/;

async function mutated(check: string, replacement: string) {
  const setup = (bundle) => {
    bundle.onResolve({ filter: /^\./ }, ({ path, resolveDir }) =>
      BUNDLED.test(path) ? undefined : { path: pathToFileURL(resolve(resolveDir, path)).href, external: true },
    );
    bundle.onLoad({ filter: BUNDLED }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(check, replacement),
      loader: 'ts',
    }));
  };
  const { outputFiles } = await build({
    entryPoints: [packagePath('test', 'harness', 'memory-shuffle.ts')],
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
    plugins: [{ name: 'mutate', setup }],
  });
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString('base64')}`);
}

const CHECKS = {
  'a retry tags the present epoch': ['this.#log?.state.epochToTag(start.number, sideFiles) ?? 0', '0'],
  'a tag tells of its side files': ['sideFiles: sideFiles || undefined,', ''],
  'not every tag spares a mapper': ['this.#log.state.sparesMapper(start.number, start.attempt)', 'true'],
  "a loser takes the winner's counters": ['{ winner: tag.attempt, counters }', '{}'],
  "a reducer waits for every map's end": ['this.#heardOfAll && ', ''],
  'it waits for the tags that go with those': [' && this.#untagged().length === 0', ''],
  'a success can be withdrawn': ['this.#succeeded.delete(id.number)', '{}'],
  'a map with no tag is reported': ['lost.length > 0', 'false'],
};
for (const [title, [check, replacement]] of Object.entries(CHECKS)) {
  test(`the model fails without the check that ${title}`, async (t) => {
    const changed = await mutated(check, replacement);
    const runAll = async () => {
      for (const seed of SEEDS) await runAgents(changed, seed);
    };
    await t.throwsAsync(runAll, { code: 'ERR_ASSERTION' });
  });
}
