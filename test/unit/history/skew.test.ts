import test from 'ava';
import { describeSkew } from '../../../bridge/history/skew.ts';
import type { HeavyKey } from '../../../bridge/records/keys/group-tally.ts';

function skew(shares: number[], heaviest: HeavyKey[] = [{ key: 'k', records: 1 }], more = {}): string | undefined {
  const receipts = shares.map((records) => ({ records, recordBytes: 0, spilledBytes: 0, heaviest }));
  return describeSkew({ receipts, tags: {}, maps: 0, reducers: shares.length, ...more });
}

test('one reducer, or under a thousand records, is never skew', (t) => {
  for (const shares of [[], [1e6], [999, 0]]) t.is(skew(shares), undefined);
  t.regex(skew([1000, 0]) ?? '', /got 1,000 of 1,000 records/);
});

test('skew starts at one and a half times the mean', (t) => {
  t.is(skew([374, 226, 200, 200]), undefined);
  t.regex(skew([375, 225, 200, 200]) ?? '', /reducer 0 got 375/);
  t.is(skew([251, 749]), undefined);
  t.regex(skew([250, 750]) ?? '', /reducer 1 got 750/);
});

test('a key with half of the records stands out among three reducers', (t) => {
  t.regex(skew([4000, 1000, 1000], [{ key: 'a', records: 3000 }]), /"a" \(3,000\)\. One key is more than a fair share/);
});

test('keys that start alike are counted apart, and the advice shows both of their ends', (t) => {
  const heaviest = [6400, 16].map((records) => ({ key: `${'https://a.example/'.repeat(9)}${records}`, records }));
  t.regex(skew([7000, 500, 500], heaviest), /"https:\S+…\S+\/6400" \(6,400\), "https:\S+\/16" \(16\)\. One key/);
});

test('one heavy key calls for a combiner', (t) => {
  t.is(
    skew(
      [100, 2800, 100],
      [
        { key: 'a\tb', records: 2000 },
        { key: '', records: 500 },
      ],
    ),
    'Skew: reducer 1 got 2,800 of 3,000 records, 2.8 times its share. Its heaviest keys: "a\\tb" (2,000), "" (500). ' +
      'One key is more than a fair share: add a combiner, or split that key in the mapper.',
  );
});

test('many light keys call for balancing', (t) => {
  t.regex(skew([100, 2800, 100], [{ key: 'a', records: 1000 }]) ?? '', /Try -D mrbridge\.balance=true/);
});

test('advice never names what is on already', (t) => {
  t.notRegex(skew([100, 2800, 100], [], { run: { buckets: 96, reducers: 3 } }), /mrbridge\.balance/);
  const heavy = [{ key: 'a', records: 2000 }];
  t.regex(skew([100, 2800, 100], heavy, { description: { combiner: 'sum' } }), /even after the combiner: split/);
  t.regex(
    skew([100, 2800, 100], heavy, { description: { partitionsByFields: true } }),
    /One partition key cannot be split/,
  );
});

test('the maps name a heavy key before any reducer has its input, and for one that dies', (t) => {
  const tag = { records: 1000, heavy: [{ key: 'bot', records: 800, reducer: 1 }] };
  const facts = { maps: 3, reducers: 4, tags: [tag, tag], receipts: {} };
  t.regex(describeSkew(facts), /the key "bot" has 1,600 of 2,000 records \(80%, from 2 of 3 maps\)\. .*add a combiner/);
  const receipts = {
    0: { records: 100, heaviest: [{ key: 'light', records: 3 }] },
    1: { records: 1700, heaviest: [] },
  };
  t.regex(
    describeSkew({ ...facts, maps: 2, receipts }),
    /reducer 1 got 1,700 of 2,000 records, 3\.4 times .* "bot" \(1,600\)\. One key/,
  );
});
