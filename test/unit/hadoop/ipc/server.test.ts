import test from 'ava';
import fc from 'fast-check';
import { hasCode } from '../../../../bridge/base/errors.ts';
import { Notifier, pause, until } from '../../../../bridge/base/waiting.ts';
import { readFailure } from '../../../../bridge/hadoop/ipc/messages.ts';
import { MAX_IPC_BYTES, readWhole } from '../../../../bridge/hadoop/ipc/reader.ts';
import { MAX_CALLS_IN_FLIGHT } from '../../../../bridge/hadoop/ipc/server-connection.ts';
import { decodeHeartbeat, quietHeartbeatReply } from '../../../../bridge/hadoop/ipc/tracker-protocol.ts';
import { damaged, SEED } from './damage.ts';
import { frame, ipcClient, ipcServer, opening, rawClient, rawServer, soon } from './loopback.ts';
import { int, samples } from './samples.ts';

const PING = int(-1);
const CALL = Buffer.from('call');

async function answerHeartbeat(_header: Buffer, call: Buffer): Promise<Buffer> {
  return quietHeartbeatReply(decodeHeartbeat(call, 31).responseId, 100);
}

test('answers a call that arrives a byte at a time between pings', async (t) => {
  const { address, errors } = await ipcServer(t, { handle: async (header, call) => Buffer.concat([header, call]) });
  const { socket, received } = rawClient(address);
  for (const byte of Buffer.concat([opening(), PING, PING, frame(9, CALL), PING])) {
    socket.write(Buffer.of(byte));
    await pause(1);
  }
  await until(10_000, () => received().length > 0);
  t.deepEqual(received(), Buffer.concat([int(9), samples.trackerHeader, CALL]));
  t.deepEqual(errors, []);
});

test('passes another protocol through byte for byte', async (t) => {
  const echo = await rawServer(t, (socket) => socket.pipe(socket));
  const { socket, received } = rawClient((await ipcServer(t, { passThrough: echo.address })).address);
  const sent = Buffer.concat([opening(samples.jobHeader), Buffer.alloc(1_000_000, 'not a frame')]);
  socket.write(sent);
  await until(10_000, () => received().length >= sent.length);
  t.true(received().equals(sent));
  socket.destroy();
  t.true(await until(10_000, () => echo.sockets[0].destroyed));
});

test('hangs up when the pass-through target is down', async (t) => {
  const target = await rawServer(t, () => {});
  const { address, errors } = await ipcServer(t, { passThrough: target.address });
  target.close();
  const { socket, closed } = rawClient(address);
  socket.write(opening(samples.jobHeader));
  await closed;
  t.like(errors, [{ code: 'UNREACHABLE' }]);
});

test('tells a SASL client why it is refused', async (t) => {
  const { address, errors } = await ipcServer(t);
  const { socket, closed } = rawClient(address);
  socket.write(Buffer.concat([Buffer.from('hrpc\x04\x51'), int(5), Buffer.from('token')]));
  t.regex(readWhole(await closed, readFailure)?.message ?? '', /neither Kerberos nor token/);
  t.like(errors, [{ code: 'UNSUPPORTED' }]);
});

const badStreams: [string, Buffer, string][] = [
  ['an HTTP request', Buffer.from('GET / HTTP/1.1\r\n\r\n'), 'BAD_FORMAT'],
  ['a newer IPC version', Buffer.from('hrpc\x09\x00\x00'), 'UNSUPPORTED'],
  ['an oversized header', Buffer.concat([opening().subarray(0, 6), int(1_000_000)]), 'BAD_FORMAT'],
  ['an oversized frame', Buffer.concat([opening(), int(MAX_IPC_BYTES + 1)]), 'BAD_FORMAT'],
  ['a negative length', Buffer.concat([opening(), int(-2)]), 'BAD_FORMAT'],
  ['a call without an id', Buffer.concat([opening(), int(0)]), 'BAD_FORMAT'],
  ['a call that the handler rejects', Buffer.concat([opening(), frame(1, CALL)]), 'BAD_FORMAT'],
];

for (const [what, stream, code] of badStreams) {
  test(`${what} closes the connection`, async (t) => {
    const { address, errors } = await ipcServer(t, { handle: answerHeartbeat });
    const { socket, closed } = rawClient(address);
    socket.write(stream);
    t.is((await closed).length, 0);
    t.like(errors, [{ code }]);
  });
}

test('accepts a frame of the largest size', async (t) => {
  const { address } = await ipcServer(t, { handle: async (_header, call) => int(call.length) });
  const { socket, received } = rawClient(address);
  socket.write(Buffer.concat([opening(), frame(3, Buffer.alloc(MAX_IPC_BYTES - 4))]));
  await until(20_000, () => received().length > 0);
  t.deepEqual(received(), Buffer.concat([int(3), int(MAX_IPC_BYTES - 4)]));
});

test('holds back calls beyond the limit, and answers them all in the end', async (t) => {
  const changed = new Notifier();
  let started = 0;
  const handle = async (_header: Buffer, call: Buffer) => {
    if (++started <= MAX_CALLS_IN_FLIGHT) await changed.wait(20_000);
    return call;
  };
  const client = ipcClient(t, (await ipcServer(t, { handle })).address);
  const calls = Array.from({ length: 1000 }, (_, id) => quietHeartbeatReply(id, 100));
  const replies = Promise.all(calls.map((call) => client.call(call, soon())));
  await until(10_000, () => started >= MAX_CALLS_IN_FLIGHT);
  t.is(started, MAX_CALLS_IN_FLIGHT);
  changed.notify();
  t.deepEqual(await replies, calls);
});

test('takes no more calls from a client that does not read its replies', async (t) => {
  const reply = Buffer.alloc(256 * 1024);
  let started = 0;
  const handle = async () => {
    started++;
    return reply;
  };
  const { socket } = rawClient((await ipcServer(t, { handle })).address);
  socket.pause().removeAllListeners('data');
  socket.write(Buffer.concat([opening(), ...Array(500).fill(frame(1, CALL))]));
  await until(10_000, () => started > 0);
  t.true(started < 500);
  socket.resume();
  t.true(await until(20_000, () => started === 500));
});

test('tells the handler when its caller has gone, and reports no error', async (t) => {
  let callerGone: AbortSignal | undefined;
  const handle = async (_header: Buffer, _call: Buffer, closed: AbortSignal) => {
    callerGone = closed;
    await pause(20_000, closed);
    throw new Error('nobody is waiting');
  };
  const { address, errors } = await ipcServer(t, { handle });
  rawClient(address).socket.end(Buffer.concat([opening(), frame(1, CALL)]));
  t.true(await until(10_000, () => callerGone?.aborted === true));
  t.deepEqual(errors, []);
});

test('says when its port is taken', async (t) => {
  const { address } = await ipcServer(t);
  await t.throwsAsync(ipcServer(t, { listen: address }), { code: 'BAD_CONFIG', message: /port is in use/ });
});

test('damaged streams never disturb a second connection', async (t) => {
  const healthyConnections = new Set<AbortSignal>();
  const handle = (header: Buffer, call: Buffer, closed: AbortSignal) => {
    if (call.equals(samples.firstHeartbeat)) healthyConnections.add(closed);
    return answerHeartbeat(header, call);
  };
  const { address, errors } = await ipcServer(t, { handle });
  const healthy = ipcClient(t, address);
  const stream = Buffer.concat([opening(), frame(0, samples.busyHeartbeat), PING]);
  const streams = fc.oneof(damaged([stream]), damaged([stream.subarray(0, 100)]));
  const property = fc.asyncProperty(streams, async (bytes) => {
    const { socket, closed } = rawClient(address);
    socket.end(bytes);
    const [reply] = await Promise.all([healthy.call(samples.firstHeartbeat, soon()), closed]);
    t.deepEqual(reply, quietHeartbeatReply(-1, 100));
  });
  await fc.assert(property, { seed: SEED, numRuns: 200 });
  t.is(healthyConnections.size, 1);
  t.true(errors.length > 0);
  t.true(errors.every((error) => hasCode(error, 'BAD_FORMAT', 'UNSUPPORTED', 'UNREACHABLE')));
});
