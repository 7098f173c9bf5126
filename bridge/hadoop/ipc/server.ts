import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { type Address, formatAddress } from '../../base/address.ts';
import { BridgeError, hasCode, messageOf } from '../../base/errors.ts';
import { type IpcService, ServerConnection } from './server-connection.ts';

const MAX_CONNECTIONS = 4096;

export interface IpcServerOptions extends IpcService {
  /** Port 0 picks a free port. */
  listen: Address;
}

export interface IpcServer {
  port: number;
  /** Stops listening and drops every connection, without waiting for calls in flight. */
  close(): Promise<void>;
}

/** Serves one Hadoop IPC protocol and passes every other through. A fault on one connection ends only that one. */
export async function serveIpc(options: IpcServerOptions): Promise<IpcServer> {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true, keepAlive: true }, (socket) => {
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
    new ServerConnection(socket, options).start();
  });
  server.maxConnections = MAX_CONNECTIONS;
  try {
    await once(server.listen(options.listen.port, options.listen.host), 'listening');
  } catch (cause) {
    const reason = hasCode(cause, 'EADDRINUSE') ? 'the port is in use. Free it or choose another' : messageOf(cause);
    throw new BridgeError('BAD_CONFIG', `Could not listen on ${formatAddress(options.listen)}: ${reason}.`, { cause });
  }
  server.on('error', (error) => options.onError(error));
  server.on('drop', () => {
    options.onError(new BridgeError('LIMIT_EXCEEDED', `Refused a Hadoop client: ${MAX_CONNECTIONS} are connected.`));
  });
  return {
    port: (server.address() as AddressInfo).port,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        for (const socket of sockets) socket.destroy();
      }),
  };
}
