import { readFileSync } from 'node:fs';
import test from 'ava';
import { packagePath } from '../../../bridge/base/paths.ts';
import { Metrics } from '../../../bridge/daemon/metrics.ts';
import { RelayRegistry } from '../../../bridge/daemon/relay-registry.ts';
import { applyEntry } from '../../../bridge/history/job-record.ts';
import { ManualClock } from '../../harness/manual-clock.ts';
import { attemptId, entriesOf, mishap, recordOf, START } from '../dashboard/records.ts';

const calls = (absorbed: number) => ({ absorbed, brokered: 1, direct: 0 });
const readings = {
  jobSessions: 0,
  taskSessions: 0,
  tagsQueued: 0,
  pluginConnected: true,
  held: {},
  hasControlPlane: true,
  workers: 3,
  heldBytes: { running: 5, kept: 7 },
  nodes: [{ host: 'a', load: [1], calls: calls(9) }],
};
const fresh = () =>
  new Metrics(
    () => readings,
    () => true,
  );

test("a job's course is counted once", async (t) => {
  const metrics = fresh();
  const record = recordOf([]);
  const failed = mishap(attemptId('r', 0, 1), 'failed');
  const description = {
    type: 'description',
    at: START,
    description: { fallback: 'any words', obstacle: 'OWN_SHUFFLE' },
  };
  const [facts, firstTag, ...rest] = entriesOf();
  for (const entry of [
    facts,
    description,
    firstTag,
    firstTag,
    ...failed,
    ...failed,
    ...mishap(attemptId('m', 0, 1), 'killed'),
    ...rest,
  ]) {
    metrics.observe(entry, record);
    applyEntry(record, entry);
  }
  const lines = (await metrics.registry.metrics()).split('\n');
  const expected = [
    ...[
      'shuffle_bytes_total{route="push"} 4096',
      'shuffle_bytes_total{route="pull"} 1024',
      'held_bytes{state="kept"} 7',
    ],
    ...['failed_attempts_total{task="reduce"} 1', 'failed_attempts_total{task="map"} 0', 'relays_missing 2'],
    ...[
      'fallbacks_total{reason="java_class"} 1',
      'jobs_total{state="succeeded"} 1',
      'job_seconds_sum{state="succeeded"} 7.7',
    ],
  ];
  t.deepEqual(
    expected.filter((line) => !lines.includes(`mrbridge_${line}`)),
    [],
  );
});

for (const file of ['grafana.json', 'alerts.yml']) {
  test(`${file} asks only for series that a new daemon has`, async (t) => {
    const lines = (await fresh().registry.metrics()).split('\n');
    const text = readFileSync(packagePath('monitoring', file), 'utf8').replaceAll('\\"', '"');
    const asked = [...text.matchAll(/(?:by \((\w+)\) \(\w+\()?(mrbridge_\w+)(?:\{([^}]*)\})?/g)];
    const exists = ([, label, name, selector = '']) =>
      lines.some(
        (line) => line.split(/[{ ]/)[0] === name && line.includes(selector) && (!label || line.includes(`${label}="`)),
      );
    t.true(asked.length >= 5);
    t.deepEqual(
      asked.filter((each) => !exists(each)).map(([whole]) => whole),
      [],
    );
  });
}

test("relays' calls are counted over the last ten minutes, and one that falls silent is named", async (t) => {
  const clock = new ManualClock();
  const roll = new RelayRegistry(clock);
  const report = (relay: string, host: string, absorbed: number) =>
    roll.take({ relay, host, load: [0], calls: calls(absorbed) });
  report('1', 'a', 5000);
  report('2', 'b', 0);
  await clock.advance(20_000);
  report('1', 'a', 5100);
  t.like(roll.read(), {
    nodes: [{ host: 'a' }],
    silentRelays: ['b'],
    recentCalls: { absorbed: 100, brokered: 0, ms: 20_000 },
  });
  await clock.advance(700_000);
  report('1', 'a', 5107);
  report('restarted', 'b', 0);
  t.like(roll.read(), { recentCalls: { absorbed: 7, ms: 600_000 } });
  t.deepEqual(roll.read().silentRelays, []);
});
