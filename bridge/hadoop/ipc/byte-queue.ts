const EMPTY = Buffer.alloc(0);

/**
 * Joins the chunks of a stream in linear time, by doubling its storage. Bytes are never overwritten, so what
 * `take` returns stays valid without a copy. The owner bounds the length.
 */
export class ByteQueue {
  #storage: Buffer = EMPTY;
  #start = 0;
  #end = 0;

  get length(): number {
    return this.#end - this.#start;
  }

  push(chunk: Buffer): void {
    if (this.length === 0) {
      this.#use(chunk, chunk.length);
      return;
    }
    if (this.#end + chunk.length > this.#storage.length) {
      const larger = Buffer.allocUnsafe(2 * this.length + chunk.length);
      this.#use(larger, this.peek().copy(larger));
    }
    this.#end += chunk.copy(this.#storage, this.#end);
  }

  peek(): Buffer {
    return this.#storage.subarray(this.#start, this.#end);
  }

  take(length: number): Buffer {
    const taken = this.peek().subarray(0, length);
    this.#start += taken.length;
    if (this.length === 0) this.#use(EMPTY, 0);
    return taken;
  }

  #use(storage: Buffer, filled: number): void {
    this.#storage = storage;
    this.#start = 0;
    this.#end = filled;
  }
}
