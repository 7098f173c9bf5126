import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import type { ExecutionContext } from 'ava';
import type { Address } from '../../../../bridge/base/address.ts';
import { IpcClient } from '../../../../bridge/hadoop/ipc/client.ts';
import { type IpcServerOptions, serveIpc } from '../../../../bridge/hadoop/ipc/server.ts';
import { TRACKER_PROTOCOL } from '../../../../bridge/hadoop/ipc/tracker-protocol.ts';
import { int, samples } from './samples.ts';

const HOST = '127.0.0.1';

export function soon(): AbortSignal {
  return AbortSignal.timeout(20_000);
}

export function opening(header = samples.trackerHeader): Buffer {
  return Buffer.concat([Buffer.from('hrpc\x04\x50', 'latin1'), int(header.length), header]);
}

export function frame(id: number, call: Buffer): Buffer {
  return Buffer.concat([int(4 + call.length), int(id), call]);
}

/** A plain TCP server. It keeps every socket it accepted, in order. */
export async function rawServer(t: ExecutionContext, onSocket: (socket: Socket) => void) {
  const sockets: Socket[] = [];
  const server = createServer((socket) => {
    sockets.push(socket.on('error', () => {}));
    onSocket(socket);
  });
  await once(server.listen(0, HOST), 'listening');
  const close = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  t.teardown(close);
  return { address: { host: HOST, port: (server.address() as AddressInfo).port }, sockets, close };
}

/** An IPC server that by default echoes each call as its reply, and passes other protocols to a server that hangs up. */
export async function ipcServer(t: ExecutionContext, overrides: Partial<IpcServerOptions> = {}) {
  const errors: unknown[] = [];
  const server = await serveIpc({
    listen: { host: HOST, port: 0 },
    protocol: TRACKER_PROTOCOL,
    handle: async (_header, call) => call,
    passThrough: (await rawServer(t, (socket) => socket.resume().end())).address,
    onError: (error) => errors.push(error),
    ...overrides,
  });
  t.teardown(() => server.close());
  return { address: { host: HOST, port: server.port }, errors, close: server.close };
}

export function ipcClient(t: ExecutionContext, address: Address): IpcClient {
  const client = new IpcClient(address, samples.trackerHeader);
  t.teardown(() => client.close());
  return client;
}

/** A plain TCP client. `closed` resolves with all that it received. */
export function rawClient(address: Address) {
  const chunks: Buffer[] = [];
  const socket = connect({ ...address, noDelay: true });
  socket.on('data', (chunk) => chunks.push(chunk)).on('error', () => {});
  const received = () => Buffer.concat(chunks);
  const closed = new Promise<Buffer>((resolve) => socket.on('close', () => resolve(received())));
  return { socket, received, closed };
}
