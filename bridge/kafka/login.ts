import type { AuthenticationProviderArgs, Mechanism, SASLOptions } from 'kafkajs';
import Scram from 'kafkajs/src/broker/saslAuthenticator/scram.js';
import Encoder from 'kafkajs/src/protocol/encoder.js';

export interface PasswordLogin {
  mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512';
  username: string;
  password: string;
  /** The name and the password are then a delegation token's id and HMAC. */
  isToken?: boolean;
}

/** Answers each of a broker's challenges in turn. The first call has none. */
export type SaslExchange = (challenge?: Buffer) => Promise<{ response: Buffer; isLast: boolean }>;

export interface KerberosLogin {
  mechanism: 'gssapi';
  begin(host: string): SaslExchange;
}

export type KafkaLogin = PasswordLogin | KerberosLogin;

/** kafkajs leaves each message's length to the mechanism. */
const LENGTH_BYTES = 4;

/** A broker looks a name up among its tokens only if the first message says so. */
class TokenScram extends Scram.SCRAM {
  override firstMessageBare(): string {
    return `${super.firstMessageBare()},tokenauth=true`;
  }
}

async function converse(exchange: SaslExchange, { saslAuthenticate }: AuthenticationProviderArgs): Promise<void> {
  for (let challenge: Buffer | undefined, isDone = false; !isDone; ) {
    const { response, isLast } = await exchange(challenge);
    challenge = (await saslAuthenticate({
      request: { encode: () => new Encoder(LENGTH_BYTES + response.length).writeBytes(response).buffer },
      response: { decode: (framed) => framed.subarray(LENGTH_BYTES), parse: (bytes) => bytes },
    })) as Buffer;
    isDone = isLast;
  }
}

/** As kafkajs takes it. */
export function saslOptionsOf(login: KafkaLogin): SASLOptions | Mechanism {
  const { mechanism } = login;
  if (mechanism === 'gssapi') {
    return {
      mechanism,
      authenticationProvider: (broker) => ({ authenticate: () => converse(login.begin(broker.host), broker) }),
    };
  }
  if (!login.isToken) return login as SASLOptions;
  const digest = Scram.DIGESTS[mechanism === 'scram-sha-256' ? 'SHA256' : 'SHA512'];
  return {
    mechanism,
    authenticationProvider: ({ host, port, logger, saslAuthenticate }) =>
      new TokenScram(login, host, port, logger, saslAuthenticate, digest),
  };
}
