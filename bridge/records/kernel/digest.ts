import { arena, COUNT, KEY_LENGTH, LENGTH, mix, rowOf, START } from './table';

let records: f64 = 0;

function hashOf(seed: u64, start: usize, length: usize): u64 {
  let hash = mix(seed, <u64>length);
  let i: usize = 0;
  for (; i + 8 <= length; i += 8) hash = mix(hash, load<u64>(start + i));
  return mix(hash, load<u64>(start + i) & (((<u64>1) << (<u64>(length - i) * 8)) - 1));
}

/** The sum of the hashes of these records, each as often as it came. So neither order nor folding changes it. */
export function digest(ids: usize, count: i32): u32 {
  let sum: u32 = 0;
  records = 0;
  for (let i = 0; i < count; i++) {
    const row = rowOf(load<u32>(ids + <usize>i * 4));
    const hash = hashOf(<u64>load<u32>(row, KEY_LENGTH) + 1, arena + load<usize>(row, START), load<usize>(row, LENGTH));
    sum += <u32>mix(hash, 0) * load<u32>(row, COUNT);
    records += <f64>load<u32>(row, COUNT);
  }
  return sum;
}

/** How many records the last `digest` covered. */
export function digestedRecords(): f64 {
  return records;
}
