// Runs test files one at a time on one shared cluster. Arguments go to ava. TEST_SLOTS sets each worker's slots, and
// TEST_HADOOP the release.
import { DEFAULT_VERSION } from '../../bridge/hadoop/versions.ts';
import { conclude, runAva, withCluster } from './ava.ts';

const { TEST_HADOOP: version = DEFAULT_VERSION, TEST_SLOTS: slots } = process.env;

conclude(
  await withCluster({ version, slots: Number(slots) || undefined }, (env) =>
    runAva(['--concurrency=1', ...process.argv.slice(2)], env),
  ),
);
