import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { pause } from '../../bridge/base/waiting.ts';

export type Disturbance = 'cut' | 'delay' | 'repeat' | 'corrupt';

const PRODUCE = 0;
const FETCH = 1;
const METADATA = 3;
/** Only a frame of shuffle data is this large. */
const DATA_BYTES = 50_000;

/** Splits a Kafka connection into its length-prefixed messages. */
async function* messages(socket: net.Socket) {
  let held = Buffer.alloc(0);
  for await (const chunk of socket) {
    held = Buffer.concat([held, chunk]);
    while (held.length >= 4 && held.length >= 4 + held.readInt32BE(0)) {
      const length = 4 + held.readInt32BE(0);
      yield held.subarray(0, length);
      held = held.subarray(length);
    }
  }
}

function brokerBytes(port: number) {
  const bytes = Buffer.from('127.0.0.1....');
  bytes.writeInt32BE(port, 9);
  return bytes;
}

/** Stands between one job and its cluster's Kafka and WebHDFS, on loopback, and disturbs a share of the traffic. */
export class FaultyProxy {
  /** How often it has struck. */
  strikes = 0;
  disturbance: Disturbance | undefined;
  readonly #random: () => number;
  readonly #servers: net.Server[] = [];
  /** The port that stands in for each HTTP port. */
  readonly #fronts = new Map<string, Promise<number>>();
  readonly #sockets = new Set<net.Socket>();

  constructor(random: () => number) {
    this.#random = random;
  }

  async kafka(brokerPort: number) {
    const port: number = await this.#listen(net.createServer((client) => this.#relayKafka(client, brokerPort, port)));
    return `127.0.0.1:${port}`;
  }

  async webHdfs(url: string) {
    return this.#redirected(url, false);
  }

  close() {
    for (const server of this.#servers) server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  async #listen(server: net.Server) {
    this.#servers.push(server.on('connection', (socket) => this.#sockets.add(socket.setNoDelay())));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return (server.address() as net.AddressInfo).port;
  }

  /** The first chance is always taken, so that no run goes unstruck. */
  #strikes(disturbance: Disturbance, share: number) {
    const struck = this.disturbance === disturbance && (this.strikes === 0 || this.#random() < share);
    if (struck) this.strikes++;
    return struck;
  }

  #corrupted(bytes: Buffer) {
    if (bytes.length < DATA_BYTES || !this.#strikes('corrupt', 0.2)) return bytes;
    const copy = Buffer.from(bytes);
    copy[1000 + Math.floor(this.#random() * (bytes.length - 2000))] ^= 1;
    return copy;
  }

  #relayKafka(client: net.Socket, brokerPort: number, ownPort: number) {
    const broker = net.connect({ host: '127.0.0.1', port: brokerPort, noDelay: true });
    this.#sockets.add(broker);
    const asked: { api: number; unwanted: boolean }[] = [];
    const upstream = async () => {
      for await (const request of messages(client)) {
        const api = request.readInt16BE(4);
        if (this.#strikes('delay', 0.2)) await pause(this.#random() * 600);
        if (api === PRODUCE && this.#strikes('repeat', 1)) {
          asked.push({ api, unwanted: true });
          broker.write(request);
        }
        asked.push({ api, unwanted: false });
        broker.write(this.#corrupted(request));
      }
    };
    const downstream = async () => {
      for await (const response of messages(broker)) {
        const { api, unwanted } = asked.shift() ?? { api: -1, unwanted: false };
        if (unwanted) continue;
        // The broker has already stored what was sent, so the sender's retry makes a duplicate.
        if ((api === PRODUCE || api === FETCH) && this.#strikes('cut', 0.12)) return;
        const at = api === METADATA ? response.indexOf(brokerBytes(brokerPort)) : -1;
        if (at >= 0) brokerBytes(ownPort).copy(response, at);
        client.write(this.#corrupted(response));
      }
    };
    for (const socket of [client, broker]) socket.on('error', () => {});
    const end = () => void [client.destroy(), broker.destroy()];
    for (const direction of [upstream, downstream]) direction().then(end, end);
  }

  async #redirected(url: string, isDataNode: boolean) {
    const { port, pathname, search } = new URL(url);
    const relay = (request: http.IncomingMessage, response: http.ServerResponse) =>
      this.#relayHttp(request, response, port, isDataNode).catch(() => response.destroy());
    if (!this.#fronts.has(port)) this.#fronts.set(port, this.#listen(http.createServer(relay)));
    return `http://127.0.0.1:${await this.#fronts.get(port)}${pathname}${search}`;
  }

  async #relayHttp(request: http.IncomingMessage, response: http.ServerResponse, port: string, isDataNode: boolean) {
    const body = Buffer.concat(await request.toArray());
    if (this.#strikes('delay', 0.3)) await pause(this.#random() * 600);
    const target = { host: '127.0.0.1', port, path: request.url, method: request.method };
    const headers = { 'content-type': 'application/octet-stream', 'content-length': body.length };
    const [answer] = await once(http.request({ ...target, headers }).end(body), 'response');
    const content = this.#corrupted(Buffer.concat(await answer.toArray()));
    const { location } = answer.headers;
    const redirect = location && { location: await this.#redirected(location, true) };
    response.writeHead(answer.statusCode, { 'content-length': content.length, ...redirect });
    if (!isDataNode || !this.#strikes('cut', 0.3)) response.end(content);
    else if (content.length === 0) response.destroy();
    else response.write(content.subarray(0, content.length >> 1), () => response.destroy());
  }
}
