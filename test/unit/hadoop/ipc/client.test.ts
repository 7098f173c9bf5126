import { getEventListeners } from 'node:events';
import test from 'ava';
import { Notifier, until } from '../../../../bridge/base/waiting.ts';
import { MAX_PENDING_CALLS } from '../../../../bridge/hadoop/ipc/client.ts';
import { ipcClient, ipcServer, rawServer, soon } from './loopback.ts';
import { int, samples } from './samples.ts';

const { launchReply, quietReply, errorReply } = samples;

/** Echoes calls, but holds `launchReply` back until it is told. */
function holding(changed: Notifier, connections: AbortSignal[]) {
  return async (_header: Buffer, call: Buffer, closed: AbortSignal) => {
    if (!connections.includes(closed)) connections.push(closed);
    if (call.equals(launchReply)) await changed.wait(20_000);
    return call;
  };
}

test('matches replies that come out of order on one connection', async (t) => {
  const [changed, connections, signal] = [new Notifier(), [], soon()];
  const client = ipcClient(t, (await ipcServer(t, { handle: holding(changed, connections) })).address);
  const slow = client.call(launchReply, signal);
  t.deepEqual(await client.call(errorReply, signal), errorReply);
  changed.notify();
  t.deepEqual(await slow, launchReply);
  t.is(connections.length, 1);
  t.is(getEventListeners(signal, 'abort').length, 0);
});

test('names the address when the server is gone, and reconnects when it is back', async (t) => {
  const { address, close } = await ipcServer(t);
  const client = ipcClient(t, address);
  await client.call(quietReply, soon());
  await close();
  const gone = { code: 'UNREACHABLE', message: new RegExp(`127.0.0.1:${address.port}`) };
  await t.throwsAsync(client.call(quietReply, soon()), gone);
  await t.throwsAsync(client.call(quietReply, soon()), gone);
  await ipcServer(t, { listen: address });
  t.deepEqual(await client.call(quietReply, soon()), quietReply);
});

test('drops a silent connection once a call has timed out', async (t) => {
  const { address, sockets } = await rawServer(t, (socket) => socket.resume());
  const client = ipcClient(t, address);
  await t.throwsAsync(client.call(quietReply, AbortSignal.timeout(200)), { code: 'UNREACHABLE', message: /timeout/ });
  t.true(await until(10_000, () => sockets[0]?.destroyed));
});

test('after an abandoned call, its neighbour is still answered and new calls use a new connection', async (t) => {
  const changed = new Notifier();
  const connections: AbortSignal[] = [];
  const client = ipcClient(t, (await ipcServer(t, { handle: holding(changed, connections) })).address);
  const impatient = new AbortController();
  const [abandoned, neighbour] = [client.call(launchReply, impatient.signal), client.call(launchReply, soon())];
  await client.call(quietReply, soon());
  impatient.abort();
  await t.throwsAsync(abandoned, { code: 'UNREACHABLE' });
  await client.call(quietReply, soon());
  t.is(connections.length, 2);
  changed.notify();
  t.deepEqual(await neighbour, launchReply);
  t.true(await until(10_000, () => connections[0].aborted));
  t.false(connections[1].aborted);
});

const badAnswers: [string, Buffer, string, RegExp][] = [
  ['a Kerberised server', Buffer.concat([int(-1), samples.kerberosReply]), 'UNSUPPORTED', /requires Kerberos/],
  ['a server that bars the user', Buffer.concat([int(-1), samples.unauthorizedReply]), 'REFUSED', /No access/],
  ['a web server', Buffer.from('HTTP/1.1 400 Bad Request\r\n\r\n'), 'BAD_FORMAT', /not a JobTracker's/],
  ['a server that dies mid-reply', Buffer.concat([int(0), launchReply.subarray(0, 200)]), 'UNREACHABLE', /closed/],
];

for (const [server, answer, code, message] of badAnswers) {
  test(`${server} gives ${code}`, async (t) => {
    const { address } = await rawServer(t, (socket) => socket.resume().end(answer));
    await t.throwsAsync(ipcClient(t, address).call(samples.versionCall, soon()), { code, message });
  });
}

test('bounds the calls that wait, and close rejects them and any later call', async (t) => {
  const client = ipcClient(t, (await rawServer(t, (socket) => socket.resume())).address);
  const waiting = Array.from({ length: MAX_PENDING_CALLS }, () =>
    client.call(quietReply, new AbortController().signal),
  );
  await t.throwsAsync(client.call(quietReply, soon()), { code: 'LIMIT_EXCEEDED' });
  client.close();
  t.true((await Promise.allSettled(waiting)).every(({ status }) => status === 'rejected'));
  await t.throwsAsync(client.call(quietReply, soon()), { code: 'UNREACHABLE', message: /client was closed/ });
});
