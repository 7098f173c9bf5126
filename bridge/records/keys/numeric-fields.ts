const MINUS = 45;
const POINT = 46;
const ZERO = 48;

/** A field of a key, `end` exclusive. */
export interface Field {
  buffer: Buffer;
  start: number;
  end: number;
}

function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= ZERO + 9;
}

function skipZeros({ buffer, end }: Field, from: number): number {
  let at = from;
  while (at < end && buffer[at] === ZERO) at++;
  return at;
}

function skipDigits({ buffer, end }: Field, from: number): number {
  let at = from;
  while (at < end && isDigit(buffer[at])) at++;
  return at;
}

/** 1 if a digit other than zero follows before anything else does, else 0. */
function weight(field: Field, from: number): number {
  const at = skipZeros(field, from);
  return at < field.end && isDigit(field.buffer[at]) ? 1 : 0;
}

function isZero(field: Field, from: number): boolean {
  if (weight(field, from) === 1) return false;
  const at = skipZeros(field, from);
  return !(at < field.end && field.buffer[at] === POINT && weight(field, at + 1) === 1);
}

/** Compares from where the whole parts ended, when at least one side stopped at a point. */
function compareFractions(a: Field, aFrom: number, b: Field, bFrom: number): number {
  if (aFrom >= a.end) return -weight(b, bFrom + 1);
  if (bFrom >= b.end || b.buffer[bFrom] !== POINT) return weight(a, aFrom + 1);
  if (a.buffer[aFrom] !== POINT) return -weight(b, bFrom + 1);
  let i = aFrom;
  let j = bFrom;
  for (; i < a.end && j < b.end; i++, j++) {
    const left = a.buffer[i];
    const right = b.buffer[j];
    if (left !== right) return (isDigit(left) ? left : 0) - (isDigit(right) ? right : 0);
  }
  return weight(a, i) - weight(b, j);
}

function compareMagnitudes(a: Field, aFrom: number, b: Field, bFrom: number): number {
  let i = skipZeros(a, aFrom);
  let j = skipZeros(b, bFrom);
  for (; i < a.end && j < b.end && isDigit(a.buffer[i]) && a.buffer[i] === b.buffer[j]; i++) j++;
  // A side that has run out is represented by its first byte, which is why 007 sorts before 7.
  const left = a.buffer[i < a.end ? i : a.start];
  const right = b.buffer[j < b.end ? j : b.start];
  const aAtPoint = left === POINT && (!isDigit(right) || j >= b.end);
  const bAtPoint = right === POINT && (!isDigit(left) || i >= a.end);
  if (aAtPoint || bAtPoint) return compareFractions(a, i, b, j);
  const moreDigits = skipDigits(a, i) - i - (skipDigits(b, j) - j);
  return moreDigits || ((left << 24) >> 24) - ((right << 24) >> 24);
}

/** The `n` order of KeyFieldBasedComparator, which scans digits and never parses. It is not transitive on odd input. */
export function compareNumeric(a: Field, b: Field): number {
  const aNegative = a.buffer[a.start] === MINUS;
  const bNegative = b.buffer[b.start] === MINUS;
  if (aNegative && bNegative) return -compareMagnitudes(a, a.start + 1, b, b.start + 1);
  if (!aNegative && !bNegative) return compareMagnitudes(a, a.start, b, b.start);
  if (isZero(a, a.start + Number(aNegative)) && isZero(b, b.start + Number(bNegative))) return 0;
  return aNegative ? -1 : 1;
}

/**
 * Writes a plain decimal so that byte order is numeric order, and returns the end. It returns -1 for anything else,
 * such as padding or trailing text, on which Hadoop's order is not the numeric one. A `flip` of all ones reverses it.
 *
 *   | sign class | whole digits | digits, less trailing zeros of the fraction | 0 |     inverted when negative
 */
export function normaliseNumeric(field: Field, out: Buffer, from: number, flip: number): number {
  const { buffer, start, end } = field;
  const negative = buffer[start] === MINUS;
  const first = start + Number(negative);
  const point = skipDigits(field, first);
  if (point === first || point - first > 255 || (buffer[first] === ZERO && point - first > 1)) return -1;
  if (point < end && (buffer[point] !== POINT || point + 1 === end || skipDigits(field, point + 1) < end)) return -1;
  let last = end;
  while (last > point + 1 && buffer[last - 1] === ZERO) last--;
  const whole = buffer[first] === ZERO ? point : first;
  let at = from;
  if (whole === point && last <= point + 1) {
    out[at++] = 2 ^ flip;
    return at;
  }
  const mask = (negative ? 0xff : 0) ^ flip;
  out[at++] = (negative ? 1 : 3) ^ flip;
  out[at++] = (point - whole) ^ mask;
  for (let i = whole; i < last; i++) if (i !== point) out[at++] = buffer[i] ^ mask;
  out[at++] = mask;
  return at;
}
