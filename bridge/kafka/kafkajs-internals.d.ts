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
    writeVarInt(value: number): this;
    writeVarIntBytes(value: Buffer): this;
  }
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
