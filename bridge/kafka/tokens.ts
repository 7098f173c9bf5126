// Kafka's requests about delegation tokens, which kafkajs lacks. Version 1 of each is understood from Kafka 2.0 on.

import Decoder from 'kafkajs/src/protocol/decoder.js';
import Encoder from 'kafkajs/src/protocol/encoder.js';
import errors from 'kafkajs/src/protocol/error.js';
import type { Broker } from './broker.ts';
import { faultType } from './faults.ts';

export interface DelegationToken {
  id: string;
  hmac: Buffer;
  expiresAt: number;
}

/** Users, by the names that Kafka knows them by. */
export interface TokenHolders {
  /** Whose rights it carries. By default, those of the user who asks. */
  owner?: string;
  /** Who may renew and cancel it, besides those two. */
  renewer?: string;
}

/** A token is named by its id. One that has gone, or that this user may not see, is left as it is. */
export interface DelegationTokens {
  create(holders: TokenHolders): Promise<DelegationToken>;
  /** Returns when it now expires. */
  renew(id: string): Promise<number | undefined>;
  cancel(id: string): Promise<void>;
}

/** Sends one request, and sends it again after a passing fault. */
export type ToBroker = <T>(doing: string, send: (broker: Broker) => Promise<T>) => Promise<T>;

const API_KEYS = { CreateDelegationToken: 38, RenewDelegationToken: 39, ExpireDelegationToken: 40 };
const DESCRIBE_KEY = 41;
/** The first that can name an owner, from Kafka 3.3 on. Its fields are compact, and each structure ends with its tags. */
const WITH_OWNER = 3;
const USER = 'User';
const NO_TAGS = 0;
/** For a time, the broker's own default, except that it expires a token at once. For a list, all. */
const UNSET = -1;
const BODY_BYTES = 128;

/** Returns what follows the answer's error code. */
async function call(broker: Broker, apiKey: number, apiVersion: number, body: Encoder): Promise<Decoder> {
  const request = { apiKey, apiVersion, apiName: 'DelegationToken', encode: () => body };
  const response = { decode: async (bytes: Buffer) => new Decoder(bytes), parse: (decoder: Decoder) => decoder };
  const offer = (common: { version: number }) => {
    if (common.version < apiVersion) throw { type: 'UNSUPPORTED_VERSION', message: 'the broker is too old for that' };
    return { request, response };
  };
  const exchange = broker.lookupRequest(apiKey, {
    versions: [apiVersion],
    protocol: (common: never) => () => offer(common),
  });
  const answer = await broker.connectionPool.send<Decoder>(exchange({}));
  if (apiVersion === WITH_OWNER) answer.readTaggedFields();
  const code = answer.readInt16();
  if (errors.failure(code)) throw errors.createErrorFromCode(code);
  return answer;
}

function readToken(answer: Decoder, isCompact = false): DelegationToken {
  const text = (): string => (isCompact ? answer.readUVarIntString() : answer.readString());
  // The type and the name of its owner, and then of whoever has asked for it.
  for (let skipped = 0; skipped < (isCompact ? 4 : 2); skipped++) text();
  const [, expiresAt] = ['issued', 'expires', 'longest'].map(() => Number(answer.readInt64()));
  return { expiresAt, id: text(), hmac: answer.readBytes(isCompact ? answer.readUVarInt() - 1 : undefined) };
}

async function create(broker: Broker, { owner, renewer }: TokenHolders): Promise<DelegationToken> {
  const body = new Encoder(BODY_BYTES);
  if (owner === undefined) {
    body.writeInt32(renewer ? 1 : 0);
    if (renewer) body.writeString(USER).writeString(renewer);
    return readToken(await call(broker, API_KEYS.CreateDelegationToken, 1, body.writeInt64(UNSET)));
  }
  body.writeUVarInt(NO_TAGS).writeUVarIntString(USER).writeUVarIntString(owner);
  body.writeUVarInt(1 + (renewer ? 1 : 0));
  if (renewer) body.writeUVarIntString(USER).writeUVarIntString(renewer).writeUVarInt(NO_TAGS);
  body.writeInt64(UNSET).writeUVarInt(NO_TAGS);
  return readToken(await call(broker, API_KEYS.CreateDelegationToken, WITH_OWNER, body), true);
}

/** The requests that change a token name it by its HMAC, which a broker tells to its owner and its renewers. */
async function change(broker: Broker, apiKey: number, id: string): Promise<number | undefined> {
  const listed = await call(broker, DESCRIBE_KEY, 1, new Encoder(BODY_BYTES).writeInt32(UNSET));
  const tokens = listed.readArray((entry) => {
    const token = readToken(entry);
    entry.readArray((renewer) => [renewer.readString(), renewer.readString()]);
    return token;
  });
  const hmac = tokens.find((token) => token.id === id)?.hmac;
  const body = hmac && new Encoder(BODY_BYTES).writeBytes(hmac).writeInt64(UNSET);
  // A job's client and the daemon both cancel its token, so it can go between the two requests.
  const answer = await (body &&
    call(broker, apiKey, 1, body).catch((error) => {
      if (!/TOKEN_(NOT_FOUND|EXPIRED)$/.test(faultType(error))) throw error;
    }));
  return answer ? Number(answer.readInt64()) : undefined;
}

export function delegationTokens(toBroker: ToBroker): DelegationTokens {
  return {
    create: (holders) =>
      toBroker(`issue a delegation token${holders.owner ? ` for ${holders.owner}` : ''}`, (broker) =>
        create(broker, holders),
      ),
    renew: (id) => toBroker('renew a delegation token', (broker) => change(broker, API_KEYS.RenewDelegationToken, id)),
    async cancel(id) {
      await toBroker('cancel a delegation token', (broker) => change(broker, API_KEYS.ExpireDelegationToken, id));
    },
  };
}
