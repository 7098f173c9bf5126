/** Java's DataOutput and Hadoop's WritableUtils. `Reader` describes each layout. */
export class Writer {
  readonly #parts: Buffer[] = [];

  bytes(bytes: Buffer): this {
    this.#parts.push(bytes);
    return this;
  }

  boolean(value: boolean): this {
    return this.bytes(Buffer.of(value ? 1 : 0));
  }

  /** Keeps the low 16 bits, like Java's cast: response ids wrap around. */
  short(value: number): this {
    this.#reserve(2).writeUInt16BE(value & 0xffff);
    return this;
  }

  int(value: number): this {
    this.#reserve(4).writeInt32BE(value);
    return this;
  }

  long(value: number): this {
    this.#reserve(8).writeBigInt64BE(BigInt(Math.trunc(value)));
    return this;
  }

  vlong(value: number): this {
    if (value >= -112 && value <= 127) return this.bytes(Buffer.of(value));
    const digits: number[] = [];
    for (let rest = value < 0 ? -value - 1 : value; rest > 0; rest = Math.floor(rest / 256)) digits.unshift(rest % 256);
    return this.bytes(Buffer.of((value < 0 ? -120 : -112) - digits.length, ...digits));
  }

  utf(value: string): this {
    const bytes = modifiedUtf8(value);
    this.#reserve(2).writeUInt16BE(bytes.length);
    return this.bytes(bytes);
  }

  text(value: string): this {
    const bytes = Buffer.from(value);
    return this.vlong(bytes.length).bytes(bytes);
  }

  string(value: string): this {
    const bytes = Buffer.from(value);
    return this.int(bytes.length).bytes(bytes);
  }

  finish(): Buffer {
    return Buffer.concat(this.#parts);
  }

  #reserve(length: number): Buffer {
    const part = Buffer.allocUnsafe(length);
    this.#parts.push(part);
    return part;
  }
}

/** Java encodes each UTF-16 unit alone, and `readUTF` rejects the four-byte sequences of standard UTF-8. */
function modifiedUtf8(value: string): Buffer {
  const bytes: number[] = [];
  for (let index = 0; index < value.length; index++) {
    const unit = value.charCodeAt(index);
    if (unit > 0 && unit < 0x80) bytes.push(unit);
    else if (unit < 0x800) bytes.push(0xc0 | (unit >> 6), 0x80 | (unit & 0x3f));
    else bytes.push(0xe0 | (unit >> 12), 0x80 | ((unit >> 6) & 0x3f), 0x80 | (unit & 0x3f));
  }
  return Buffer.from(bytes);
}
