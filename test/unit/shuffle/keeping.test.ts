import test from 'ava';
import { fileId, reuseKey, splitRefs, splitsIn, splitsText } from '../../../bridge/shuffle/lifetime/keeping.ts';

const [A, B] = ['hdfs://master:8020/a b#1', 'hdfs://master:8020/b'];
const [a, b] = [`${fileId(A)}:0+9`, `${fileId(B)}:9+4`];

test("a tag gives its splits back, each with its mapper's number", (t) => {
  const refs = splitRefs({ 3: `${A}:0+9`, 17: `${B}:9+4` });
  t.deepEqual(refs, [
    { id: a, number: 3 },
    { id: b, number: 17 },
  ]);
  t.is(splitsText(refs, 3), `${a} ${b}#17`);
  for (const map of [0, 3, 17]) t.deepEqual(splitsIn({ split: splitsText(refs, map), map }), refs);
});

test('one split that is no range of a file leaves a tag with none', (t) => {
  t.deepEqual(splitRefs({ 0: `${A}:0+9`, 1: '' }), []);
  t.is(splitsText([], 0), undefined);
  t.deepEqual(splitsIn({ map: 0 }), []);
});

test('a tag of one split is written and matched as releases before groups did it', (t) => {
  const refs = splitRefs({ 5: `${A}:0+9` });
  t.is(splitsText(refs, 5), a);
  t.deepEqual(splitsIn({ split: a, map: 5 }), refs);
  t.deepEqual([reuseKey(refs, false), reuseKey(refs, true)], [fileId(a), fileId(`${a}#5`)]);
});

test('output serves the very same splits, in any order, and under other numbers unless those matter', (t) => {
  const key = (split: string, numbered: boolean) => reuseKey(splitsIn({ split, map: 0 }), numbered);
  for (const numbered of [false, true]) {
    t.is(key(`${a}#1 ${b}#2`, numbered), key(`${b}#2 ${a}#1`, numbered));
    for (const other of [`${a}#1`, `${a}#1 ${a}#1 ${b}#2`]) t.not(key(`${a}#1 ${b}#2`, numbered), key(other, numbered));
  }
  t.is(key(`${a}#1 ${b}#2`, false), key(`${a}#2 ${b}#1`, false));
  t.not(key(`${a}#1 ${b}#2`, true), key(`${a}#2 ${b}#1`, true));
});
