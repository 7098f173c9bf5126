// TLS inside an HTTP CONNECT, so that one port serves browsers too. It needs no certificates: the server names its
// public key as the hint, the client its own as the identity, and the pre-shared key is the secret of those two. So the
// handshake proves both ends before either sends a byte of its own.

import { once } from 'node:events';
import http from 'node:http';
import { connect, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import tls from 'node:tls';
import { parseAddress } from './address.ts';
import { BridgeError } from './errors.ts';
import { type KeyPair, PUBLIC_KEY } from './key-pair.ts';

/** TLS 1.3 has no hint, and would let a server show a certificate in place of knowing the key. */
const SUITE = { ciphers: 'ECDHE-PSK-CHACHA20-POLY1305', maxVersion: 'TLSv1.2' } as const;
const PURPOSE = 'mrbridge tunnel 1';
const HANDSHAKE_MS = 10_000;

export interface TunnelOptions {
  own: KeyPair;
  /** The public keys of which the server must prove one. */
  trusted: string[];
  silenceMs: number;
  signal?: AbortSignal;
}

/** Rejects with REFUSED if something answers at the address, and does not prove itself. */
export async function openTunnel(address: string, options: TunnelOptions): Promise<tls.TLSSocket> {
  const { own, trusted, silenceMs } = options;
  const signal = AbortSignal.any([AbortSignal.timeout(silenceMs), ...(options.signal ? [options.signal] : [])]);
  const createConnection = (): Socket => connect({ ...parseAddress(address), noDelay: true });
  const opening = http.request({ method: 'CONNECT', path: address, createConnection }).end();
  const [, socket] = await once(opening, 'connect', { signal }).catch((error) => {
    opening.on('error', () => {}).destroy();
    throw error;
  });
  const secured = tls.connect({
    ...SUITE,
    socket,
    pskCallback: (hint) =>
      hint && trusted.includes(hint) ? { identity: own.publicKey, psk: own.secretWith(hint, PURPOSE) } : null,
    // There is no certificate to hold a name against.
    checkServerIdentity: () => undefined,
    ca: [],
  });
  try {
    await once(secured, 'secureConnect', { signal });
    return secured;
  } catch (cause) {
    secured.on('error', () => {}).destroy();
    if (signal.aborted) throw cause;
    throw new BridgeError('REFUSED', `What answers at ${address} did not prove a trusted key.`, { cause });
  }
}

/** Has `server` take requests through tunnels too. Returns what gives a connection's proven public key, if it has one. */
export function acceptTunnels(server: http.Server, own: KeyPair): (socket: Duplex) => string | undefined {
  const claimed = new WeakMap<Duplex, string>();
  const proven = new WeakMap<Duplex, string>();
  const handshakes = tls.createServer({
    ...SUITE,
    handshakeTimeout: HANDSHAKE_MS,
    pskIdentityHint: own.publicKey,
    pskCallback(socket, identity) {
      claimed.set(socket, identity);
      try {
        return PUBLIC_KEY.test(identity) ? own.secretWith(identity, PURPOSE) : null;
      } catch {
        return null;
      }
    },
  });
  handshakes.on('tlsClientError', (_, socket) => socket.destroy());
  handshakes.on('secureConnection', (socket) => {
    const key = claimed.get(socket);
    // A resumed session names no key.
    if (key === undefined) return void socket.destroy();
    socket.disableRenegotiation();
    proven.set(socket, key);
    server.emit('connection', socket);
  });
  server.on('connect', (_, socket) => {
    socket.on('error', () => socket.destroy());
    if (proven.has(socket)) return void socket.destroy();
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    handshakes.emit('connection', socket);
  });
  return (socket) => proven.get(socket);
}
