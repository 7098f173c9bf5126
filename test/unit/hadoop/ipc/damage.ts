import fc from 'fast-check';

export const SEED = 20130102;

/** The bytes that turn a length or a count into something huge or negative. */
const nastyByte = fc.oneof(fc.constantFrom(0x00, 0x7f, 0x80, 0x88, 0x8c, 0xff), fc.nat(255));

/** One of `originals` with a few bytes overwritten, and sometimes its end cut off. */
export function damaged(originals: Buffer[]): fc.Arbitrary<Buffer> {
  return fc.constantFrom(...originals).chain((original) => {
    const offset = fc.nat(original.length - 1);
    const edits = fc.array(fc.tuple(offset, nastyByte), { minLength: 1, maxLength: 4 });
    return fc.tuple(edits, fc.option(offset, { freq: 2, nil: undefined })).map(([changes, end]) => {
      const copy = Buffer.from(original);
      for (const [at, byte] of changes) copy[at] = byte;
      return copy.subarray(0, end);
    });
  });
}
