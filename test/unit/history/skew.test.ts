import test from 'ava';
import { describeSkew } from '../../../bridge/history/skew.ts';
import type { HeavyKey } from '../../../bridge/shuffle/messages.ts';

function skew(shares: number[], heaviest: HeavyKey[] = [{ key: 'k', records: 1 }]): string | undefined {
  return describeSkew(shares.map((records) => ({ records, recordBytes: 0, spilledBytes: 0, heaviest })));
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
