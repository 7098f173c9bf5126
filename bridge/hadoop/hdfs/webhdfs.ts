import type { IncomingMessage } from 'node:http';
import { BridgeError, hasCode, messageOf } from '../../base/errors.ts';
import { bodyText, request } from '../../base/http.ts';
import { retry } from '../../base/waiting.ts';

export interface WebHdfsOptions {
  /** The NameNode's web address with the version's prefix, such as http://master:50070/webhdfs/v1. */
  url: string;
  user: string;
}

export interface StoredFile {
  path: string;
  /** The DataNode that took the write, and so holds a copy. */
  dataNode?: string;
}

type Query = Record<string, string | number | boolean>;

/** A server that is silent for this long is given up, and the operation is tried again. */
const SILENCE_MS = 20_000;
/** Hadoop 3's DataNodes must be told which NameNode a path belongs to. */
const NAME_NODE = 'namenoderpcaddress';

/**
 * The WebHDFS operations that carry data or whose failure must not be missed. They use node:http because the
 * webhdfs package reports success for some failed writes and deletes, and is too large for the task bundle.
 */
export class WebHdfs {
  readonly options: WebHdfsOptions;
  readonly #retryTimeoutMs: number;
  readonly #failedDataNodes = new Set<string>();

  constructor(options: WebHdfsOptions, retryTimeoutMs: number) {
    this.options = options;
    this.#retryTimeoutMs = retryTimeoutMs;
  }

  /**
   * Writes a new file. A failed write can keep its lease, or finish late, so each try
   * gets a name of its own: `stem.0`, `stem.1` and so on.
   */
  create(stem: string, content: readonly Buffer[], replication: number): Promise<StoredFile> {
    return this.#persist(`write ${stem}`, async (tries) => {
      const path = `${stem}.${tries}`;
      const query = { op: 'CREATE', overwrite: true, replication, buffersize: 65_536 };
      const url = await this.#dataNodeFor('PUT', path, query);
      await expectStatus(await send('PUT', url, content), 201);
      const needed = new URLSearchParams([...url.searchParams].filter(([name]) => name === NAME_NODE));
      return { path, dataNode: `${url.origin}?${needed}` };
    });
  }

  /** Streams exactly `length` bytes. It is not retried, since the caller has already taken the first of them. */
  async *read({ path, dataNode }: StoredFile, offset: number, length: number): AsyncGenerator<Buffer> {
    try {
      const query = { op: 'OPEN', offset, length, buffersize: 65_536 };
      const response =
        (await this.#openAt(dataNode, path, query)) ?? (await send('GET', await this.#dataNodeFor('GET', path, query)));
      if (response.statusCode !== 200) await expectStatus(response, 200);
      let received = 0;
      for await (const chunk of response) {
        received += chunk.length;
        yield chunk;
      }
      if (received !== length) throw new Error(`${received} bytes came instead of ${length}`);
    } catch (error) {
      if (dataNode) this.#failedDataNodes.add(dataNode);
      throw this.#explain(error, `read ${path}`);
    }
  }

  /** `permission` is in octal digits. MKDIRS leaves a directory that exists as it is, and SETPERMISSION changes it. */
  async setUpDirectory(op: 'MKDIRS' | 'SETPERMISSION', path: string, permission: string): Promise<void> {
    await this.#persist(`set up ${path}`, async () => {
      await expectStatus(await send('PUT', this.#url(path, { op, permission })), 200);
    });
  }

  /** Removes a file or a whole directory; succeeds if it is already gone. */
  async remove(path: string): Promise<void> {
    await this.#persist(`remove ${path}`, async () => {
      await expectStatus(await send('DELETE', this.#url(path, { op: 'DELETE', recursive: true })), 200);
    });
  }

  /** The parsed answer to a GET operation such as LISTSTATUS; undefined if the path does not exist. */
  query(path: string, op: string): Promise<unknown> {
    return this.#persist(`look at ${path}`, async () => {
      try {
        const text = await expectStatus(await send('GET', this.#url(path, { op })), 200);
        // 0.20.205 answers for a missing path with an empty success.
        return text === '' ? undefined : JSON.parse(text);
      } catch (error) {
        if (hasCode(error, 'NOT_FOUND')) return undefined;
        throw error;
      }
    });
  }

  #url(path: string, query: Query): URL {
    const url = new URL(this.options.url + path.split('/').map(encodeURIComponent).join('/'));
    for (const [name, value] of Object.entries({ ...query, 'user.name': this.options.user })) {
      url.searchParams.set(name, String(value));
    }
    return url;
  }

  /** Spares the NameNode a redirect for each range. After any fault of that DataNode, the NameNode chooses. */
  async #openAt(dataNode: string | undefined, path: string, query: Query): Promise<IncomingMessage | undefined> {
    if (dataNode === undefined || this.#failedDataNodes.has(dataNode)) return undefined;
    const { origin, searchParams } = new URL(dataNode);
    const { pathname, search } = this.#url(path, { ...query, ...Object.fromEntries(searchParams) });
    const response = await send('GET', new URL(origin + pathname + search)).catch(() => undefined);
    if (response?.statusCode === 200) return response;
    response?.destroy();
    this.#failedDataNodes.add(dataNode);
    return undefined;
  }

  async #dataNodeFor(method: string, path: string, query: Query): Promise<URL> {
    const response = await send(method, this.#url(path, query));
    await expectStatus(response, 307);
    return new URL(String(response.headers.location));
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

function send(method: string, url: URL, body?: readonly Buffer[]): Promise<IncomingMessage> {
  return request(url, { method, body, headers: { 'content-type': 'application/octet-stream' }, silenceMs: SILENCE_MS });
}

/** Reads the body, and throws the server's complaint unless the status is the expected one. */
async function expectStatus(response: IncomingMessage, status: number): Promise<string> {
  const text = await bodyText(response);
  if (response.statusCode === status) return text;
  const complaint = /"message":"(.*?)(?:\\n|(?<!\\)")/.exec(text)?.[1] ?? `HTTP status ${response.statusCode}`;
  if (/FileNotFoundException|does not exist/.test(text)) throw new BridgeError('NOT_FOUND', 'it does not exist.');
  if (/QuotaExceeded|quota of .* is exceeded/.test(text)) {
    throw new BridgeError('DISK_FULL', `${complaint}. Free some space, or raise the quota.`);
  }
  if (/AccessControlException|Permission denied/.test(text) || response.statusCode === 401) {
    throw new BridgeError('REFUSED', `${complaint}. Set mrbridge.hdfs.directory to a place that this user may write.`);
  }
  throw new Error(complaint);
}
