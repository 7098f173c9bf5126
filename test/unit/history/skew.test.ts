import test from 'ava';
import { describeSkew } from '../../../bridge/history/skew.ts';
import type { HeavyKey } from '../../../bridge/records/keys/group-tally.ts';

function skew(shares: number[], heaviest: HeavyKey[] = [{ key: 'k', records: 1 }], more = {}): string | undefined {
  const receipts = shares.map((records) => ({ records, recordBytes: 0, spilledBytes: 0, heaviest }));
  return describeSkew({ receipts, tags: {}, maps: 0, reducers: shares.length, ...more });
}

test('one reducer, or under a thousand records, is never skew', (t) => {
  for (const shares of [[], [1e6], [999, 0]]) t.is(skew(shares), undefined);
  t.regex(skew([1000, 0]) ?? '', /got 1000 of 1000 records/);
});

test('skew starts above twice the mean, or three quarters of everything', (t) => {
  t.is(skew([500, 200, 200, 100]), undefined);
  t.regex(skew([501, 200, 200, 99]) ?? '', /reducer 0 got 501/);
  t.is(skew([250, 750]), undefined);
  t.regex(skew([249, 751]) ?? '', /reducer 1 got 751/);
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
    'Skew: reducer 1 got 2800 of 3000 records, 2.8 times its share. Its heaviest keys: "a\\tb" (2000), "" (500). ' +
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
    /reducer 1 got 1700 of 2000 records, 3\.4 times .* "bot" \(1600\)\. One key/,
  );
});
