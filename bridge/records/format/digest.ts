/** Stands for a set of records, whatever their order: how many, and the sum of their 32-bit hashes. */
export type Digest = readonly [records: number, hash: number];

export const NO_RECORDS: Digest = [0, 0];

export function addDigests(digests: Iterable<Digest>): Digest {
  let [records, hash] = NO_RECORDS;
  for (const digest of digests) {
    records += digest[0];
    hash = (hash + digest[1]) >>> 0;
  }
  return [records, hash];
}

export function sameDigest(a: Digest, b: Digest): boolean {
  return a[0] === b[0] && a[1] === b[1];
}
