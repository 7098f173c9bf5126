// Parts of kafkajs's Broker that its types leave out, for requests that are encoded or decoded here.

import type { Broker } from 'kafkajs';
import type Encoder from 'kafkajs/src/protocol/encoder.js';

export interface Exchange {
  request: { apiVersion: number; encode(): Encoder };
  response: { decode(bytes: Buffer): Promise<unknown> };
}

interface SendingBroker {
  lookupRequest(apiKey: number, versions: unknown): (options: object) => Exchange;
  connectionPool: { send(exchange: Exchange): Promise<unknown> };
}

/** In the latest of these versions that the broker speaks. */
export function exchangeWith(broker: Broker, apiKey: number, versions: unknown, options: object): Exchange {
  return (broker as unknown as SendingBroker).lookupRequest(apiKey, versions)(options);
}

export function send<Answer>(broker: Broker, exchange: Exchange): Promise<Answer> {
  return (broker as unknown as SendingBroker).connectionPool.send(exchange) as Promise<Answer>;
}
