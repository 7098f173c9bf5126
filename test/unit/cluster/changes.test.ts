import test from 'ava';
import { adviceFor } from '../../../bridge/cluster/attach/changes.ts';
import type { ClusterConf } from '../../../bridge/cluster/attach/conf-directory.ts';
import { unitText } from '../../../bridge/cluster/attach/systemd.ts';
import { CLASSIC } from '../../../bridge/hadoop/classic/family.ts';
import { YARN } from '../../../bridge/hadoop/yarn/family.ts';

function advise(conf: Partial<ClusterConf>) {
  const { changes, notes } = adviceFor({
    conf: { directory: '/conf', family: CLASSIC, nameNode: 'm:9000', nameNodeWeb: '', master: 'm:9001', ...conf },
    settings: { 'relay.address': '127.0.0.1:8472', 'plugin.address': '127.0.0.1:8471' },
    home: '/home',
    pluginJar: '/plugin.jar',
  });
  return { changes, names: changes.map(({ name }) => name), notes: notes.join() };
}

test('the guard comes first, and undoing the relay restores the address before it stops', (t) => {
  const { changes, names } = advise({});
  t.deepEqual(names, ['kill-guard', 'daemon', 'relay', 'plugin']);
  t.regex(changes[2].undo[0], /back to m:9001/);
});

test('the Fair and Capacity schedulers get the relay without the plugin', (t) => {
  for (const scheduler of ['FairScheduler', 'CapacityTaskScheduler']) {
    const { names, notes } = advise({ scheduler: `org.apache.hadoop.mapred.${scheduler}` });
    t.deepEqual(names, ['kill-guard', 'daemon', 'relay']);
    t.true(notes.includes(scheduler));
  }
});

test('under Kerberos there is no relay or plugin, and the daemon gets a keytab', (t) => {
  const { changes, names, notes } = advise({ kerberos: true });
  t.deepEqual(names, ['kill-guard', 'daemon']);
  t.regex(notes, /Relays cannot work under Kerberos/);
  t.regex(changes[1].steps.join(), /daemon\.keytab/);
});

test('YARN gets only the daemon', (t) => {
  t.deepEqual(advise({ family: YARN }).names, ['daemon']);
});

test('a unit keeps its words whole and unexpanded', (t) => {
  const text = unitText({
    name: 'n',
    description: 'd',
    user: 'u',
    command: ['/x', 'a b', '5%', '$y'],
    environment: { A: '1 2' },
  });
  t.true(text.includes('Environment="A=1 2"\nExecStart=/x "a b" 5%% $$y\n'));
});
