import { connect, type Socket } from 'node:net';
import { type Address, formatAddress } from '../../base/address.ts';
import { BridgeError } from '../../base/errors.ts';

const CONNECT_TIMEOUT_MS = 20_000;

/** Joins `client` to `target` as plain bytes, first sending what was already read from the client. */
export function passThrough(
  client: Socket,
  alreadyRead: Buffer,
  target: Address,
  onError: (error: Error) => void,
): void {
  const upstream = connect({ host: target.host, port: target.port, noDelay: true, keepAlive: true });
  upstream.setTimeout(CONNECT_TIMEOUT_MS, () => upstream.destroy(new Error('connecting timed out')));
  upstream.once('connect', () => upstream.setTimeout(0));
  upstream.on('error', (cause: NodeJS.ErrnoException) => {
    client.destroy();
    const message = `Could not pass a connection on to ${formatAddress(target)}: ${cause.code ?? cause.message}.`;
    onError(new BridgeError('UNREACHABLE', message, { cause }));
  });
  client.once('close', () => upstream.destroy());
  upstream.write(alreadyRead);
  client.pipe(upstream).pipe(client);
}
