declare module 'kafkajs/src/network/requestQueue/index.js' {
  export default class RequestQueue {
    pending: unknown[];
    scheduleCheckPendingRequests(): void;
  }
}

declare module 'kafkajs/src/protocol/encoder.js' {
  export default class Encoder {
    static sizeOfVarInt(value: number): number;
    static sizeOfVarIntBytes(value: Buffer): number;
    constructor(initialSize: number);
    readonly buffer: Buffer;
    size(): number;
    writeInt8(value: number): this;
    writeInt16(value: number): this;
    writeInt32(value: number): this;
    writeInt64(value: number): this;
    writeString(value: string): this;
    writeBytes(value: Buffer): this;
    writeUVarInt(value: number): this;
    writeUVarIntString(value: string): this;
    writeVarInt(value: number): this;
    writeVarIntBytes(value: Buffer): this;
  }
}

declare module 'kafkajs/src/protocol/decoder.js' {
  export default class Decoder {
    constructor(bytes: Buffer);
    readInt16(): number;
    readInt64(): bigint;
    readString(): string;
    /** By default, as many as the length before them says. */
    readBytes(count?: number): Buffer;
    readArray<T>(readEntry: (entry: Decoder) => T): T[];
    readUVarInt(): number;
    readUVarIntString(): string;
    readTaggedFields(): unknown;
  }
}

declare module 'kafkajs/src/protocol/error.js' {
  const errors: { failure(code: number): boolean; createErrorFromCode(code: number): Error };
  export default errors;
}

declare module 'kafkajs/src/broker/saslAuthenticator/scram.js' {
  class SCRAM {
    constructor(login: object, host: string, port: number, logger: unknown, send: unknown, digest: unknown);
    firstMessageBare(): string;
    authenticate(): Promise<void>;
  }
  const scram: { SCRAM: typeof SCRAM; DIGESTS: Record<'SHA256' | 'SHA512', unknown> };
  export default scram;
}

declare module 'kafkajs/src/protocol/requests/*' {
  const request: {
    versions: string[];
    protocol(which: { version: string }): (options: object) => {
      response: { parse(answer: unknown): Promise<unknown> };
    };
  };
  export default request;
}
