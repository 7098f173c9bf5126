import { readFileSync } from 'node:fs';
import test from 'ava';
import { Command } from 'commander';
import { packagePath } from '../../bridge/base/paths.ts';
import { addAttachCommands } from '../../bridge/cli/cluster/attach.ts';
import { addClusterCommands } from '../../bridge/cli/cluster/cluster.ts';
import { addServiceCommands } from '../../bridge/cli/cluster/services.ts';
import { addJobCommands } from '../../bridge/cli/job/commands.ts';
import { ClusterLayout } from '../../bridge/cluster/local/layout.ts';
import { readClusterFile } from '../../bridge/config/cluster-file.ts';
import { loadClusterSettings } from '../../bridge/config/settings.ts';
import { analyse } from '../../bridge/history/analysis.ts';
import { Journal, readRecord } from '../../bridge/history/journal.ts';
import { fetchKeys, memoryCluster } from '../harness/memory-shuffle.ts';

const released = (name: string) => packagePath('test', 'compatibility', 'd4d7b65', name);
const json = (name: string) => JSON.parse(readFileSync(released(name), 'utf8'));

for (const home of ['local', 'attached']) {
  test(`the ${home} cluster.json of d4d7b65 gives every setting that it holds`, (t) => {
    const settings = loadClusterSettings(released(home));
    for (const [name, value] of Object.entries(json(`${home}/cluster.json`).settings))
      t.is(String(settings[name]), value);
  });
}

test('its local cluster comes back on the same ports and folders', (t) => {
  const { settings, local } = readClusterFile(released('local'));
  const layout = new ClusterLayout('/home/user/.mrbridge', local);
  t.deepEqual({ ...layout.settings(settings['cluster.id']), node: settings.node }, settings);
});

/** It called a reducer succeeded once that had its input. Those of its killed job were still at work. */
function correctKilledJob({ record, analysis }) {
  for (const attempt of Object.values(record.attempts))
    if (attempt.attempt.includes('_r_')) Object.assign(attempt, { state: 'killed', endedAt: record.endedAt });
  const [reducers, commit] = analysis.phases.slice(-2);
  [reducers.ms, commit.ms] = [reducers.ms + commit.ms, 0];
}

test('its journals give the reports that it gave', (t) => {
  const reports = json('reports.json');
  correctKilledJob(Object.values(reports).find(({ record }) => record.state === 'killed'));
  const records = new Journal(released('local')).files().map(readRecord);
  t.deepEqual(
    records.map(({ state }) => state),
    ['killed', 'failed', 'succeeded'],
  );
  for (const record of records)
    t.like(JSON.parse(JSON.stringify({ record, analysis: analyse(record, 0) })), reports[record.job]);
});

test('its shuffles can be read', async (t) => {
  const cluster = memoryCluster();
  const { topic, partitions } = json('shuffle.json');
  const [, clusterId, id] = topic.split('.');
  cluster.settings['cluster.id'] = clusterId;
  cluster.kafka.topics.set(
    topic,
    partitions.map((records) => records.map((value) => Buffer.from(value, 'base64'))),
  );
  const { shuffle, submitted } = await cluster.storage.heading(id);
  t.like(submitted, { name: 'held', maps: 2 });
  const fetch = (reducer: number) => cluster.clock.run(fetchKeys(cluster, shuffle, 2, reducer).keys);
  t.deepEqual([await fetch(0), await fetch(1)], [['a', 'c'], ['b']]);
});

test('its commands still take its flags', (t) => {
  const program = new Command().version('');
  for (const add of [addClusterCommands, addJobCommands, addServiceCommands, addAttachCommands]) add(program);
  for (const [path, flags] of Object.entries(json('surface.json').commands)) {
    const words = path.split(' ').filter(Boolean);
    const command = words.reduce((parent, word) => parent.commands.find((each) => each.name() === word), program);
    const known = command
      .createHelp()
      .visibleOptions(command)
      .flatMap(({ short, long }) => [short, long]);
    t.deepEqual(
      flags.filter((flag) => !known.includes(flag)),
      [],
      path,
    );
  }
});
