import { BridgeError } from '../../base/errors.ts';

/** The largest call or reply accepted. No length or count read from the wire may reach past it. */
export const MAX_IPC_BYTES = 64 * 1024 * 1024;

/** The input is sound so far but ends too soon. Reading again is pointless until it holds `needed` bytes. */
export class CutInput extends Error {
  override readonly name = 'CutInput';
  readonly needed: number;

  constructor(needed: number) {
    super(`At least ${needed} bytes are needed.`);
    this.needed = needed;
  }
}

export function malformed(problem: string): BridgeError {
  return new BridgeError('BAD_FORMAT', `Malformed Hadoop IPC message: ${problem}.`);
}

/** Makes a name read from the wire short and printable enough for a message. */
export function quote(name: string): string {
  return JSON.stringify(name.slice(0, 100));
}

/** Java's DataInput and Hadoop's WritableUtils. Throws CutInput on cut input and BAD_FORMAT on corrupt input. */
export class Reader {
  readonly #bytes: Buffer;
  #position = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  get position(): number {
    return this.#position;
  }

  /** Moves past `length` bytes and returns the offset of the first. */
  skip(length: number): number {
    this.#require(length);
    this.#position += length;
    return this.#position - length;
  }

  boolean(): boolean {
    const byte = this.#bytes.readUInt8(this.skip(1));
    if (byte > 1) throw malformed(`${byte} is not a boolean`);
    return byte === 1;
  }

  short(): number {
    return this.#bytes.readInt16BE(this.skip(2));
  }

  int(): number {
    return this.#bytes.readInt32BE(this.skip(4));
  }

  /** Exact up to 2^53, as is `vlong`. */
  long(): number {
    return Number(this.#bytes.readBigInt64BE(this.skip(8)));
  }

  float(): number {
    return this.#bytes.readFloatBE(this.skip(4));
  }

  /**
   * A VInt or VLong. The first byte is one of:
   *
   *   -112 … 127    the value itself
   *   -113 … -120   1 to 8 bytes follow, big-endian
   *   -121 … -128   1 to 8 bytes follow, holding the one's complement of a negative value
   */
  vlong(): number {
    const first = this.#bytes.readInt8(this.skip(1));
    if (first >= -112) return first;
    const negative = first < -120;
    let value = 0;
    for (let left = (negative ? -120 : -112) - first; left > 0; left--) {
      value = value * 256 + this.#bytes.readUInt8(this.skip(1));
    }
    return negative ? -value - 1 : value;
  }

  /** `UTF8.writeString`: an unsigned short length, then the bytes. */
  utf(): string {
    return this.#characters(this.short() & 0xffff);
  }

  /** `Text.writeString`: a VInt length, then the bytes. */
  text(): string {
    return this.#characters(this.vlong());
  }

  /** `WritableUtils.writeString`: an int length, then the bytes. Null, written as -1, is read as empty. */
  string(): string {
    const length = this.int();
    return length === -1 ? '' : this.#characters(length);
  }

  /** `WritableUtils.writeEnum`: the constant's name as Text. */
  oneOf<Name extends string>(names: readonly Name[], what: string): Name {
    const text = this.text();
    const name = names.find((candidate) => candidate === text);
    if (name === undefined) throw malformed(`${quote(text)} is not a known ${what}`);
    return name;
  }

  /** Reads `count` items of at least `minItemBytes` each, so a false count fails before it costs anything. */
  list<Item>(count: number, readItem: (reader: Reader) => Item, minItemBytes = 1): Item[] {
    if (count < 0) throw malformed(`a count of ${count} is negative`);
    const items: Item[] = [];
    try {
      this.#require(count * minItemBytes);
      while (items.length < count) items.push(readItem(this));
      return items;
    } catch (error) {
      if (!(error instanceof CutInput) || items.length === 0) throw error;
      // Counting the items still to come lets a long list arrive in a few passes, not one per TCP chunk.
      throw this.#cutAt(error.needed + (count - items.length - 1) * minItemBytes);
    }
  }

  #characters(length: number): string {
    const start = this.skip(length);
    return this.#bytes.toString('utf8', start, start + length);
  }

  #require(length: number): void {
    if (length < 0) throw malformed(`a length of ${length} is negative`);
    if (this.#position + length > this.#bytes.length) throw this.#cutAt(this.#position + length);
  }

  #cutAt(needed: number): Error {
    return needed > MAX_IPC_BYTES ? malformed(`it claims more than ${MAX_IPC_BYTES} bytes`) : new CutInput(needed);
  }
}

/** Reads the start of a message that has fully arrived, where running out of bytes means corruption. */
export function readStart<Value>(message: Buffer, read: (reader: Reader) => Value): Value {
  try {
    return read(new Reader(message));
  } catch (error) {
    if (error instanceof CutInput) throw malformed(`it has ${message.length} bytes but needs at least ${error.needed}`);
    throw error;
  }
}

/** Like `readStart`, and no byte may be left over. */
export function readWhole<Value>(message: Buffer, read: (reader: Reader) => Value): Value {
  return readStart(message, (reader) => {
    const value = read(reader);
    if (reader.position < message.length) throw malformed(`${message.length - reader.position} bytes are left over`);
    return value;
  });
}
