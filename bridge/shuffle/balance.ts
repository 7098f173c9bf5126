/**
 * Shares buckets among reducers, the largest first and each to the reducer that has least so far. It depends on the
 * sizes alone, so every reducer, and every retry of one, works out the same answer.
 */
export function balance(bucketBytes: number[], reducers: number): number[][] {
  const shares = Array.from({ length: reducers }, () => ({ bytes: 0, buckets: [] as number[] }));
  const largestFirst = [...bucketBytes.keys()].sort((a, b) => bucketBytes[b] - bucketBytes[a] || a - b);
  for (const bucket of largestFirst) {
    const least = shares.reduce((best, share) => (share.bytes < best.bytes ? share : best));
    least.bytes += bucketBytes[bucket];
    least.buckets.push(bucket);
  }
  return shares.map(({ buckets }) => buckets);
}
