import { readFileSync } from 'node:fs';
import test from 'ava';
import { build } from 'esbuild';
import fc from 'fast-check';
import { packagePath } from '../../../bridge/base/paths.ts';
import { CommitState } from '../../../bridge/shuffle/commit/commit-state.ts';
import { Holdings } from '../../../bridge/shuffle/commit/holdings.ts';
import { runSchedule } from './model.ts';

const RUNS = { seed: 15, numRuns: 10_000, endOnFailure: true };
const schedules = (check) => fc.property(fc.noBias(fc.nat(2 ** 30)), (seed) => void check(seed));

test('10,000 schedules of races, duplicates, deaths and losses keep every invariant', (t) => {
  const counts = {};
  fc.assert(
    schedules((seed) => {
      for (const [what, happened] of Object.entries(runSchedule({ CommitState, Holdings }, seed)))
        counts[what] = (counts[what] ?? 0) + Number(happened);
    }),
    RUNS,
  );
  t.log(counts);
  for (const [what, count] of Object.entries(counts)) t.true(count >= 20, `too few schedules ${what}`);
});

/** The two classes, with one piece of their source replaced. */
async function mutated(check: string, replacement: string) {
  const folder = packagePath('bridge', 'shuffle', 'commit');
  const contents = "export * from './commit-state.ts'; export * from './holdings.ts';";
  const load = ({ path }) => ({ contents: readFileSync(path, 'utf8').replace(check, replacement), loader: 'ts' });
  const plugins = [{ name: 'mutate', setup: (bundle) => bundle.onLoad({ filter: /\.ts$/ }, load) }];
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: folder },
    bundle: true,
    format: 'esm',
    write: false,
    plugins,
  });
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString('base64')}`);
}

const CHECKS = {
  'the first tag wins': ['if (this.winners.has(tag.map)) return false;'],
  'a revoked epoch stays over': ['if (tag.epoch < this.epochOf(tag.map)) return false;'],
  'an old revocation counts for nothing': ['if (epoch < this.epochOf(map)) return false;'],
  'the first sharing of the buckets holds': ['if (this.bucketOwners) return false;'],
  'side files spare no mapper': ['!tag.sideFiles && haveSameMaster(tag.attempt, attempt)', 'true'],
  'side files and records are of one attempt': ['(!tag.sideFiles || tag.attempt === succeeded)', 'true'],
  'half a map is dropped': ['if (this.#hasFragment) return true;'],
  'a map that has changed is read again': ['!sameDigest(tag.digest, tagged)', 'false'],
};
for (const [title, [check, replacement = '']] of Object.entries(CHECKS)) {
  test(`the model fails without the check that ${title}`, async (t) => {
    const classes = await mutated(check, replacement);
    const { failed, errorInstance } = fc.check(
      schedules((seed) => runSchedule(classes, seed)),
      RUNS,
    );
    t.true(failed);
    t.is(errorInstance.code, 'ERR_ASSERTION');
  });
}
