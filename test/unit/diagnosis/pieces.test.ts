import test from 'ava';
import { describeInput, describeSplit, inputOf } from '../../../bridge/diagnosis/pieces.ts';
import { JobConf } from '../../../bridge/hadoop/conf/job-conf.ts';
import { filesOf, splitId } from '../../../bridge/shuffle/lifetime/keeping.ts';

const PIECES = ['hdfs://nn:8020/logs/a,b:0+10', 'hdfs://nn:8020/logs/c:128+20'];
const said = (...lines: string[]) => lines.map((line) => `mrbridge: ${line}\n`).join('');
const LISTED = said('running attempt_1_1_m_000000_0', ...PIECES.map((piece) => `piece ${piece}`));
const TEXT = { 'mapred.input.format.class': 'org.apache.hadoop.mapred.lib.CombineTextInputFormat' };
const confOf = (properties) => new JobConf(Object.entries(properties), { knowsNewNames: true });
const inputIn = (stdout: string, hadoops = '', properties = {}) =>
  inputOf(confOf({ ...TEXT, ...properties }), undefined, { stdout, hadoops });

test("a combined split's input is the piece that was being read, and not its last", (t) => {
  const earlier = said('running attempt_1_1_m_000009_0', 'piece /x:0+1', 'piece /y:0+1', 'reading /y:0+1');
  t.deepEqual(inputIn(earlier + LISTED + said(`reading ${PIECES[0]}`)), {
    input: 'hdfs://nn:8020/logs/a,b',
    split: { start: 0, length: 10 },
    pieces: PIECES,
    combined: { count: 2, first: 'hdfs://nn:8020/logs/a,b', last: 'hdfs://nn:8020/logs/c' },
  });
  t.like(inputIn(earlier + LISTED), { input: undefined, split: undefined, pieces: PIECES });
});

test('a record is called a line only where it is that line of its file', (t) => {
  const placeIn = (piece: string, properties = {}) =>
    describeInput(inputIn(LISTED + said(`reading ${piece}`, 'read record 7'), '', properties));
  t.is(placeIn(PIECES[0]), 'hdfs://nn:8020/logs/a,b, line 7');
  t.is(placeIn(PIECES[1]), 'hdfs://nn:8020/logs/c, record 7 of the piece that starts at byte 128');
  for (const properties of [
    { 'textinputformat.record.delimiter': ';' },
    { 'mapred.input.format.class': 'org.apache.hadoop.mapred.lib.CombineSequenceFileInputFormat' },
  ])
    t.is(placeIn(PIECES[0], properties), 'hdfs://nn:8020/logs/a,b, record 7');
});

test("an earlier try's line is not taken, and a split of one piece has its own", (t) => {
  const failed = said(`reading ${PIECES[0]}`, 'read record 7');
  t.is(describeInput(inputIn(LISTED + failed + LISTED + said(`reading ${PIECES[1]}`))), 'hdfs://nn:8020/logs/c');
  t.like(inputOf(confOf(TEXT), PIECES[0], { stdout: failed, hadoops: '' }), { line: 7, combined: undefined });
});

test('of a list whose start is cut off, only the piece that was being read counts', (t) => {
  t.deepEqual(inputIn(said('piece /y:0+1', 'piece /z:0+1', 'reading /y:0+1')), {
    input: '/y',
    split: { start: 0, length: 1 },
  });
});

test("off the bridge, Hadoop's own list is taken, and no one file is blamed", (t) => {
  const input = inputIn('', 'INFO Processing split: Paths:/logs/a:0+10,/logs/b:0+736 Locations:w1:; \n');
  t.like(input, { input: undefined, pieces: ['/logs/a:0+10', '/logs/b:0+736'] });
  t.is(describeSplit(input), '2 pieces, from /logs/a to /logs/b');
  t.like(inputIn('', 'Processing split: Paths:/logs/a:0+10InputFormatClass: x'), { input: '/logs/a' });
});

test('kept output rests on every file of a combined split', (t) => {
  const [both, ...each] = [PIECES.join('\n'), ...PIECES].map((name) => ({ id: splitId(name), number: 0 }));
  t.deepEqual(filesOf(both), each.flatMap(filesOf));
  t.regex(both.id, /^[\w-]{16}:0\+10,[\w-]{16}:128\+20$/);
});
