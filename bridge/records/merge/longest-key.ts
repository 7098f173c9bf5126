const KEY_LENGTH = 0;
const VALUE_LENGTH = 1;
const COUNT = 2;

/** Finds the size of the longest key in a run of the segment layout, which comes cut anywhere. */
export class LongestKey {
  bytes = 0;
  /** The varint that is being read: which one of the header, its value so far, and the weight of its next byte. */
  #field = KEY_LENGTH;
  #number = 0;
  #scale = 1;
  /** What is left of the entry's key and value, as far as its header has said. */
  #body = 0;

  scan(piece: Buffer): void {
    for (let at = 0; at < piece.length; ) {
      if (this.#field > COUNT) {
        const passed = Math.min(this.#body, piece.length - at);
        at += passed;
        this.#body -= passed;
        if (this.#body === 0) this.#field = KEY_LENGTH;
      } else this.#take(piece[at++]);
    }
  }

  #take(byte: number): void {
    this.#number += (byte & 0x7f) * this.#scale;
    this.#scale *= 0x80;
    if (byte >= 0x80) return;
    if (this.#field === KEY_LENGTH) this.bytes = Math.max(this.bytes, this.#number);
    if (this.#field <= VALUE_LENGTH) this.#body += this.#number;
    this.#field++;
    this.#number = 0;
    this.#scale = 1;
  }
}
