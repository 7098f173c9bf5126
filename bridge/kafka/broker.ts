import type { Broker as DeclaredBroker } from 'kafkajs';

interface Exchange {
  request: { apiVersion: number; encode(): unknown };
  response: { decode(bytes: Buffer): Promise<unknown> };
}

/** kafkajs's Broker, with the parts that its types leave out. */
export interface Broker extends DeclaredBroker {
  createTopics(request: object): Promise<unknown>;
  deleteTopics(request: object): Promise<unknown>;
  listOffsets(request: object): Promise<{ responses: { partitions: { offset: string }[] }[] }>;
  /** In the latest of these versions that the broker speaks, for a request that is encoded or decoded here. */
  lookupRequest(apiKey: number, versions: unknown): (options: object) => Exchange;
  connectionPool: { send<Answer>(exchange: Exchange): Promise<Answer> };
}
