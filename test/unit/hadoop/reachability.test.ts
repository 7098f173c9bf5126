import { once } from 'node:events';
import { createServer } from 'node:net';
import test from 'ava';
import { assertClusterAnswers } from '../../../bridge/hadoop/reachability.ts';

test('a cluster without WebHDFS is still running, as long as its master listens', async (t) => {
  const [master, web] = [0, 1].map(() => createServer((socket) => socket.destroy()).listen(0, '127.0.0.1'));
  await Promise.all([master, web].map((server) => once(server, 'listening')));
  const [jobtracker, nameNode] = [master, web].map((server) => `127.0.0.1:${server.address().port}`);
  const settings = { 'hdfs.url': `http://${nameNode}`, jobtracker, 'resourcemanager.url': '' };
  await once(web.close(), 'close');
  await t.notThrowsAsync(assertClusterAnswers(settings));
  await once(master.close(), 'close');
  await t.throwsAsync(assertClusterAnswers(settings), { code: 'UNREACHABLE', message: /is not running/ });
});
