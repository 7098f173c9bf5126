import { once } from 'node:events';
import { connect } from 'node:net';
import { hostname } from 'node:os';
import test from 'ava';
import { until } from '../../../bridge/base/waiting.ts';
import { findPorts } from '../../../bridge/cluster/local/layout.ts';
import { loadSettings } from '../../../bridge/config/settings.ts';
import { hostCheck } from '../../../bridge/daemon/own-hosts.ts';
import { PluginLink } from '../../../bridge/daemon/plugin-link.ts';
import { QUIET } from '../../harness/memory-shuffle.ts';

test('on any address, the daemon answers only to its own names', async (t) => {
  const env = {
    MRBRIDGE_DAEMON_ADDRESS: '0.0.0.0:8470',
    MRBRIDGE_JOBTRACKER: 'master:8021',
    MRBRIDGE_DAEMON_HOSTS: 'Jobs.example, b',
  };
  const check = hostCheck(loadSettings('/nonexistent', env));
  const ask = (host?: string) => check({ headers: { host }, socket: { localAddress: '127.0.0.1' } });
  for (const host of ['localhost:8470', '10.0.0.1', '[::1]:8470', hostname(), 'MASTER:8470', 'jobs.example.', 'b'])
    await t.notThrowsAsync(ask(host), host);
  for (const host of ['elsewhere.example', 'master.elsewhere.example', 'localhost.elsewhere.example', '', undefined])
    await t.throwsAsync(ask(host), { code: 'REFUSED', message: /mrbridge\.daemon\.hosts/ }, host);
});

test("the plugin's port takes no plugin of another format or cluster, and no second one", async (t) => {
  let connected = 0;
  const link = new PluginLink({ onConnect: () => connected++, onNews() {} }, 'own', QUIET);
  const address = { host: '127.0.0.1', port: await findPorts(undefined) };
  await link.listen(address);
  t.teardown(() => link.close());
  const hello = (fields: string) => {
    const socket = connect(address).resume();
    socket.write(`type=hello&${fields}\n`);
    return socket;
  };
  for (const fields of ['format=3&cluster=other', 'format=2', 'format=4']) await once(hello(fields), 'close');
  for (const [i, fields] of ['format=3', 'format=3&cluster=own'].entries()) {
    const plugin = hello(fields);
    t.true(await until(5000, () => connected === i + 1));
    await once(hello('format=3&cluster=own'), 'close');
    await once(plugin.end(), 'close');
  }
  t.is(connected, 2);
});
