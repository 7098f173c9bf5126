import type { IncomingMessage } from 'node:http';
import { BridgeError, messageOf, undefinedIfNotFound } from '../../base/errors.ts';
import { bodyText, request } from '../../base/http.ts';
import { retry } from '../../base/waiting.ts';
import { askActive, serversIn } from '../failover.ts';
import { loginByName, type WebLogin } from '../web-login.ts';
import { faultIn } from './faults.ts';
import type { OwnClient } from './own-client.ts';

export interface WebHdfsOptions {
  /** The NameNode's web address with the version's prefix, such as http://master:50070/webhdfs/v1. Under HA, a list. */
  url: string;
  user: string;
  /** By default, the user's name. */
  login?: WebLogin;
  /** Carries files' bytes under Kerberos, where the way to a DataNode would leave a token in its log. */
  ownClient?: OwnClient;
}

export interface StoredFile {
  path: string;
  /** The DataNode that took the write, and so holds a copy. */
  dataNode?: string;
}

type Query = Record<string, string | number | boolean>;

/** A server that is silent for this long is given up, and the operation is tried again. */
const REQUEST = { silenceMs: 20_000, headers: { 'content-type': 'application/octet-stream' } };
/** Hadoop 3's DataNodes must be told which NameNode a path belongs to. */
const NAME_NODE = 'namenoderpcaddress';
const DATA_NODE_DRAWS = 5;

/**
 * The WebHDFS operations that carry data or whose failure must not be missed. They use node:http because the
 * webhdfs package reports success for some failed writes and deletes, and is too large for the task bundle.
 */
export class WebHdfs {
  readonly options: WebHdfsOptions;
  readonly #login: WebLogin;
  readonly #retryTimeoutMs: number;
  /** By origin. */
  readonly #failedDataNodes = new Set<string>();

  constructor(options: WebHdfsOptions, retryTimeoutMs: number) {
    this.options = options;
    this.#login = options.login ?? loginByName(options.user);
    this.#retryTimeoutMs = retryTimeoutMs;
  }

  /**
   * Writes a new file. A failed write can keep its lease, or finish late, so each try
   * gets a name of its own: `stem.0`, `stem.1` and so on. The default `replication` meets any usual minimum.
   */
  create(stem: string, content: readonly Buffer[], replication = 3): Promise<StoredFile> {
    return this.#persist(`write ${stem}`, async (tries) => {
      const path = `${stem}.${tries}`;
      const { ownClient } = this.options;
      if (ownClient) {
        await expectStatus(await ownClient({ path, replication }, { method: 'PUT', body: content }), 201);
        return { path };
      }
      const query = { op: 'CREATE', overwrite: true, replication, buffersize: 65_536 };
      const url = await this.#dataNodeIn(await this.#askNameNode('PUT', path, query));
      await request(url, { ...REQUEST, method: 'PUT', body: content })
        .then((response) => expectStatus(response, 201))
        .catch((error) => {
          throw this.#blame(url, error);
        });
      const needed = new URLSearchParams([...url.searchParams].filter(([name]) => name === NAME_NODE));
      return { path, dataNode: `${url.origin}?${needed}` };
    });
  }

  /** Streams exactly `length` bytes. It is not retried, since the caller has already taken the first of them. */
  async *read({ path, dataNode }: StoredFile, offset: number, length: number): AsyncGenerator<Buffer> {
    const query = { op: 'OPEN', offset, length, buffersize: 65_536 };
    const { ownClient } = this.options;
    let source = ownClient ? undefined : this.#directUrl(dataNode, path, query);
    try {
      let response = await (ownClient?.({ path, offset, length }) ??
        (source ? this.#login(source, REQUEST) : this.#askNameNode('GET', path, query)));
      if (response.statusCode === 307) {
        source = await this.#dataNodeIn(response);
        response = await request(source, REQUEST);
      }
      if (response.statusCode !== 200) await expectStatus(response, 200);
      let received = 0;
      for await (const chunk of response) {
        received += chunk.length;
        yield chunk;
      }
      if (received !== length) throw new Error(`${received} bytes came instead of ${length}`);
    } catch (error) {
      throw this.#explain(this.#blame(source, error), `read ${path}`);
    }
  }

  /** `permission` is in octal digits. MKDIRS leaves a directory that exists as it is, and SETPERMISSION changes it. */
  async setUpDirectory(op: 'MKDIRS' | 'SETPERMISSION', path: string, permission: string): Promise<void> {
    await this.#persist(`set up ${path}`, async () => {
      await expectStatus(await this.#askNameNode('PUT', path, { op, permission }), 200);
    });
  }

  /** Removes a file or a whole directory; succeeds if it is already gone. */
  async remove(path: string): Promise<void> {
    await this.#persist(`remove ${path}`, async () => {
      await expectStatus(await this.#askNameNode('DELETE', path, { op: 'DELETE', recursive: true }), 200);
    });
  }

  /** The parsed answer to a GET operation such as LISTSTATUS; undefined if the path does not exist. */
  query(path: string, op: string): Promise<unknown> {
    return this.#persist(`look at ${path}`, async () => {
      const text = await expectStatus(await this.#askNameNode('GET', path, { op }), 200);
      // 0.20.205 answers for a missing path with an empty success.
      return text === '' ? undefined : JSON.parse(text);
    }).catch(undefinedIfNotFound);
  }

  #askNameNode(method: string, path: string, query: Query): Promise<IncomingMessage> {
    return askActive(this.options.url, async (server, signal) => {
      const response = await this.#login(urlOf(server, path, query), { ...REQUEST, method, signal });
      if (Number(response.statusCode) >= 400) await expectStatus(response, 200);
      return response;
    });
  }

  /** Spares the NameNode a redirect for each range. */
  #directUrl(dataNode: string | undefined, path: string, query: Query): URL | undefined {
    const node = dataNode === undefined ? undefined : new URL(dataNode);
    if (!node || this.#failedDataNodes.has(node.origin)) return undefined;
    const { pathname, search } = urlOf(serversIn(this.options.url)[0], path, {
      ...query,
      ...Object.fromEntries(node.searchParams),
    });
    return new URL(node.origin + pathname + search);
  }

  /**
   * Where a redirect leads, unless that DataNode has failed: the NameNode goes on naming a dead one for ten minutes.
   * Any other can serve the request, and the checksum of a directory is sent to one at random.
   */
  async #dataNodeIn(redirect: IncomingMessage): Promise<URL> {
    const url = await targetOf(redirect);
    for (let draws = 0; draws < DATA_NODE_DRAWS && this.#failedDataNodes.has(url.origin); draws++) {
      const other = await this.#askNameNode('GET', '/', { op: 'GETFILECHECKSUM' })
        .then(targetOf)
        .catch(() => url);
      url.host = other.host;
    }
    return url;
  }

  /** An answer that names its cause, such as a missing file, is no fault of the DataNode. */
  #blame(dataNode: URL | undefined, error: unknown): unknown {
    if (dataNode && !(error instanceof BridgeError)) this.#failedDataNodes.add(dataNode.origin);
    return error;
  }

  async #persist<T>(doing: string, attempt: (tries: number) => Promise<T>): Promise<T> {
    const worthRetrying = (error: unknown): boolean => !(error instanceof BridgeError);
    try {
      return await retry({ retryTimeoutMs: this.#retryTimeoutMs, worthRetrying }, attempt);
    } catch (error) {
      throw this.#explain(error, doing);
    }
  }

  #explain(error: unknown, doing: string): BridgeError {
    const what = `HDFS at ${this.options.url} could not ${doing}: ${messageOf(error)}`;
    if (error instanceof BridgeError) return new BridgeError(error.code, what, { cause: error });
    const next = 'Check that the NameNode and DataNodes are up, have free space, and have dfs.webhdfs.enabled set.';
    return new BridgeError('UNREACHABLE', `${what}. ${next}`, { cause: error });
  }
}

function urlOf(server: string, path: string, query: Query): URL {
  const url = new URL(server + path.split('/').map(encodeURIComponent).join('/'));
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, String(value));
  return url;
}

async function targetOf(redirect: IncomingMessage): Promise<URL> {
  await expectStatus(redirect, 307);
  return new URL(String(redirect.headers.location));
}

/** Reads the body, and throws the server's complaint unless the status is the expected one. */
async function expectStatus(response: IncomingMessage, status: number): Promise<string> {
  const text = await bodyText(response);
  if (response.statusCode === status) return text;
  throw faultIn(response, text);
}
