import { BridgeError, hasCode } from '../../base/errors.ts';
import { type OwnClient, ownClientAt } from '../hdfs/own-client.ts';
import type { HadoopClient } from './client.ts';
import type { ClientLink } from './link.ts';
import { ClientProcess } from './process.ts';
import type { Ask, ClientMessage } from './protocol.ts';

export interface Keytab {
  principal: string;
  file: string;
}

/** Who a process is to a cluster with Kerberos. */
export interface Identity {
  user: string;
  /** The user's own ticket, another's under HADOOP_PROXY_USER, or only delegation tokens, as under Oozie. */
  by: 'ticket' | 'proxy' | 'tokens';
}

const IDLE_MS = 60_000;
const LAST_WORDS_BYTES = 2000;
/** How Java and Hadoop say that a login is missing or has run out. */
export const NO_TICKET = /No valid credentials|Ticket expired|LoginException|cannot authenticate via|failure to login/i;
export const RUN_KINIT = 'Please run kinit, and try again.';

/**
 * A JVM that answers questions, and holds the Kerberos login: Helper.java. It starts when it is first needed. It ends
 * when it is idle or has failed, so that the next one reads a ticket or a keytab that has been renewed meanwhile.
 */
export class Helper {
  keytab: Keytab | undefined;
  readonly #jvm: ClientLink | (() => Promise<HadoopClient>);
  #running: { process: ClientProcess; idle: NodeJS.Timeout; lastWords: string } | undefined;
  /** Files that are on their way through the JVM, which is therefore not idle. */
  #transfers = 0;
  #exchanges = 0;

  /** A JVM that is there already is neither started nor ended. */
  constructor(jvm: ClientLink | (() => Promise<HadoopClient>)) {
    this.#jvm = jvm;
  }

  readonly ask: Ask = (ask, details, signal) =>
    this.#withLink((link) => link.ask(ask, details, signal)).catch((error) => {
      throw hasCode(error, 'UNREACHABLE') && error.cause?.trace !== undefined
        ? this.#explain(error.cause, ask === 'identity')
        : error;
    });

  async identity(): Promise<Identity> {
    const [by, user] = (await this.ask('identity')).split(/ (.*)/);
    return { user, by: by as Identity['by'] };
  }

  /** One GSSAPI login to the service on that host. */
  saslWith(service: string, host: string): (challenge?: Buffer) => Promise<{ response: Buffer; isLast: boolean }> {
    const from = ++this.#exchanges;
    return async (challenge) => {
      const answer = await (challenge
        ? this.ask('respond', { from, about: challenge.toString('base64') })
        : this.ask('beginSasl', { from, about: `${service}@${host}` }));
      const [state, response] = answer.split(' ');
      return { response: Buffer.from(response, 'base64'), isLast: state === 'last' };
    };
  }

  filesIn(system: string): OwnClient {
    return async (query, options) => {
      const send = ownClientAt(await this.ask('fileServer'), system);
      const done = (): void => void this.#transfers--;
      this.#transfers++;
      try {
        return (await send(query, options)).once('close', done);
      } catch (error) {
        done();
        throw error;
      }
    };
  }

  async #withLink<T>(use: (link: ClientLink) => Promise<T>): Promise<T> {
    if (typeof this.#jvm !== 'function') return use(this.#jvm);
    const client = await this.#jvm();
    this.#running ??= this.#start(client);
    const running = this.#running;
    running.idle.refresh();
    return use(running.process).catch((error) => {
      this.#end(running.process);
      if (!hasCode(error, 'CLIENT_ENDED')) throw error;
      const next = 'Check that the hadoop command works, on Java 8 or later.';
      throw new BridgeError('MISSING_PREREQUISITE', `Hadoop's client has ended: ${running.lastWords.trim()}\n${next}`);
    });
  }

  #start(client: HadoopClient): { process: ClientProcess; idle: NodeJS.Timeout; lastWords: string } {
    const launch = client('org.mrbridge.Helper', this.keytab ? [this.keytab.principal, this.keytab.file] : []);
    const process = new ClientProcess(launch, '/', (_stream, text) => {
      running.lastWords = (running.lastWords + text).slice(-LAST_WORDS_BYTES);
    });
    process.unref();
    const onIdle = (): void => void (this.#transfers > 0 ? running.idle.refresh() : this.#end(process));
    const running = { process, idle: setTimeout(onIdle, IDLE_MS).unref(), lastWords: '' };
    return running;
  }

  #end(process: ClientProcess): void {
    if (this.#running?.process === process) this.#running = undefined;
    process.close();
  }

  #explain({ error, trace }: ClientMessage<'failure'>, loggingIn: boolean): BridgeError {
    const cause = /^(?:Caused by: )?(?:GSS|Krb)Exception: (.*)/m.exec(trace)?.[1] ?? error.split('\n')[0];
    if (!loggingIn && !NO_TICKET.test(trace)) return new BridgeError('UNREACHABLE', cause);
    if (this.keytab) {
      const next = 'Check mrbridge.daemon.principal and mrbridge.daemon.keytab, and that the KDC is up.';
      return new BridgeError(
        'REFUSED',
        `Kerberos has not taken the login of ${this.keytab.principal} (${cause}). ${next}`,
      );
    }
    const expired = !/Server not found|Clock skew|Connection refused|timed out/i.test(cause);
    const what = expired ? 'Your Kerberos ticket is missing or has expired.' : `Kerberos has refused: ${cause}.`;
    return new BridgeError('REFUSED', `${what} ${expired ? RUN_KINIT : 'Ask the administrator of the KDC.'}`);
  }
}
