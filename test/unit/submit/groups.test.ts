import test from 'ava';
import fc from 'fast-check';
import { MIB, sum } from '../../../bridge/base/units.ts';
import { groupPartitions, groupSplits, MAX_GROUP_BYTES } from '../../../bridge/submit/plan/groups.ts';

const RUNS = { seed: 26, numRuns: 150 };
const upTo = (count: number) => Array.from({ length: count }, (_, i) => i);
const sorted = (numbers: number[]) => numbers.toSorted((a, b) => a - b);
const splitsOf = (count: number, mb: number, hostsOf = (_number: number): string[] => []) =>
  upTo(count).map((number) => ({ number, bytes: mb * MIB, hosts: hostsOf(number) }));

const anySlots = fc.integer({ min: 1, max: 40 });
const anySplits = fc
  .array(
    fc.record({
      bytes: fc.oneof(fc.nat(1000), fc.nat(128 * MIB), fc.constant(0)),
      hosts: fc.subarray(['a', 'b', 'c', 'd', 'e']),
    }),
    { maxLength: 200, size: 'max' },
  )
  .map((splits) => splits.map((split, number) => ({ ...split, number })));

test('every split is in exactly one group, and the groups make whole waves, with none empty', (t) => {
  fc.assert(
    fc.property(anySplits, anySlots, (splits, slots) => {
      const groups = groupSplits(splits, slots);
      t.deepEqual(sorted(groups.flatMap(({ members }) => members)), upTo(splits.length));
      t.true(groups.every(({ members, hosts }) => members.length > 0 && hosts.length <= 3));
      t.true(groups.length === splits.length || groups.length % slots === 0);
      t.true(groups.length >= Math.min(slots, splits.length), 'no slot is left idle');
    }),
    RUNS,
  );
});

test('a group is within one split of the bound, and runs its largest first', (t) => {
  fc.assert(
    fc.property(anySplits, fc.integer({ min: 1, max: 6 }), (splits, slots) => {
      for (const { members } of groupSplits(splits, slots)) {
        const sizes = members.map((number) => splits[number].bytes);
        t.true(sum(sizes) <= MAX_GROUP_BYTES + 128 * MIB);
        t.deepEqual(sizes, sorted(sizes).reverse());
      }
    }),
    RUNS,
  );
});

test('the tasks of a pool are neighbours, at most 16, and agree on it', (t) => {
  fc.assert(
    fc.property(anySplits, anySlots, (splits, slots) => {
      const groups = groupSplits(splits, slots);
      for (const [task, { poolStart, poolSize }] of groups.entries()) {
        t.true(poolStart <= task && task < poolStart + poolSize && poolSize <= 16);
        t.true(upTo(poolSize).every((i) => groups[poolStart + i].poolStart === poolStart));
        t.is(poolSize, groups[poolStart].poolSize);
      }
    }),
    RUNS,
  );
});

test('small splits make one wave, and large ones as many as the bound needs, in smaller pools', (t) => {
  const shape = (...args) => groupSplits(...args).map(({ members, poolSize }) => [members.length, poolSize]);
  t.deepEqual(shape(splitsOf(100, 0), 4), Array(4).fill([25, 4]));
  t.deepEqual(shape(splitsOf(3, 0), 4), Array(3).fill([1, 3]));
  t.deepEqual(shape(splitsOf(32, 127), 4), Array(8).fill([4, 4]));
  t.deepEqual(shape(splitsOf(2048, 0), 2), Array(4).fill([512, 4]));
  t.deepEqual(groupSplits([], 4), []);
});

test("a host's splits go together, and neighbours without a host are dealt apart", (t) => {
  const hosts = ['a', 'b', 'c'];
  const local = groupSplits(
    splitsOf(6, 1, (number) => [hosts[number % 3]]),
    3,
  );
  t.deepEqual(
    local.map((group) => [group.hosts, group.members]),
    [
      [['a'], [0, 3]],
      [['b'], [1, 4]],
      [['c'], [2, 5]],
    ],
  );
  t.deepEqual(
    groupSplits(splitsOf(6, 1), 2).map(({ members }) => members),
    [
      [0, 2, 4],
      [1, 3, 5],
    ],
  );
});

test('fixed groups stay as they are, last and alone', (t) => {
  const splits = splitsOf(7, 1);
  t.deepEqual(groupSplits(splits, 2, [[splits[5], splits[1]], [splits[6]]]), [
    { members: [0, 2], hosts: [], poolStart: 0, poolSize: 2 },
    { members: [3, 4], hosts: [], poolStart: 0, poolSize: 2 },
    { members: [1, 5], hosts: [], poolStart: 2, poolSize: 1 },
    { members: [6], hosts: [], poolStart: 3, poolSize: 1 },
  ]);
  t.deepEqual(groupSplits(splits, 2, [splits]), [{ members: upTo(7), hosts: [], poolStart: 0, poolSize: 1 }]);
});

test('partitions are cut into even ranges, in order', (t) => {
  fc.assert(
    fc.property(fc.nat(300), fc.nat(2 ** 30), anySlots, (count, kilobytes, slots) => {
      const ranges = groupPartitions(count, kilobytes * 10, slots).map(({ members }) => members);
      t.deepEqual(ranges.flat(), upTo(count));
      t.true(ranges.every(({ length }) => length > 0 && Math.abs(length - count / ranges.length) < 1));
    }),
    RUNS,
  );
  t.is(groupPartitions(40, 100 * MIB, 2).length, 2);
  t.is(groupPartitions(40, 4000 * MIB, 2).length, 8);
});
