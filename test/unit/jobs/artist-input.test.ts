import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import test from 'ava';
import { loadArtistNames, parseArtistNames } from '../../../jobs/artist-similarity/artist-names.ts';
import { listeningMapper } from '../../../jobs/artist-similarity/listening.ts';
import type { LineError } from '../../../jobs/streaming/errors.ts';
import { runStage } from '../../../jobs/streaming/program.ts';
import type { Split } from '../../../jobs/streaming/stage.ts';

async function listens(table: string, overrides: Partial<Split> = {}): Promise<string> {
  const split = { file: 'plays', start: 0, isWholeInput: false, ...overrides };
  try {
    return await text(runStage(listeningMapper(split), Readable.from([Buffer.from(table)])));
  } catch (error) {
    throw (error as LineError).locate(split);
  }
}

const SAME_LISTENS = {
  'a BOM and CRLF': '\ufeffuserID\tartistID\tweight\r\n2\t51\t9\r\n3\t7\t1\r\n',
  'commas and quotes': '\ufeff"userID","artistID","weight"\n"2","51","1,009"\n"3", "7","1"',
  semicolons: 'userID;artistID;weight\n2;51;1.009,5\n3;7;1\n',
  'a header in words': 'USER ID \tartist_id\n2\t51\n3\t7\n',
  'a title and empty rows': 'Plays, May 2011\n\nuserID,artistID,weight\n2,51,9\n,,\n  \n3,7,1\n',
  'a repeated header': 'userID,artistID\n2,51\nuserID,artistID\n3,7\n',
  'no header': '2\t51\t9\n3\t7\t1\n',
  'padded and floating-point ids': '002\t51.0\t9\n3.0\t07\t1\n',
};
for (const [form, table] of Object.entries(SAME_LISTENS)) {
  test(`listening with ${form}`, async (t) => t.is(await listens(table), '51\t2\n7\t3\n'));
}

const BAD_LISTENS: [string, string, RegExp][] = [
  ['a totals row', 'userID,artistID\n2,51\nTotal,51\n', /^Line 3 of plays, "Total,51": expected a whole-number/],
  ['a missing id', 'userID,artistID,weight\n,51,9\n', /^Line 2 /],
  ['thousands commas in an id', 'userID;artistID\n1,234;51\n', /^Line 2 /],
  ['thousands points in an id', 'userID;artistID\n2;1.000\n', /^Line 2 /],
  ['an unknown header', 'band,fan\n51,2\n', /^Line 1 .*name those two columns userID and artistID/],
  ['nothing readable', '2 51 9\n3 7 1\n', /^Line 1 /],
];
for (const [fault, table, message] of BAD_LISTENS) {
  test(`listening with ${fault} is refused`, async (t) => {
    await t.throwsAsync(listens(table), { message });
  });
}

test('a later split needs no header and has no title', async (t) => {
  t.is(await listens('2;51;9\n', { start: 100 }), '51\t2\n');
  await t.throwsAsync(listens('oops\nuserID,artistID\n', { start: 100 }), {
    message: /^Line 1 of the split at byte 100 of plays, "oops"/,
  });
});

test('moved columns are followed only when no other task has to guess them', async (t) => {
  const table = 'weight,artistID,userID\n9,51,2\n';
  t.is(await listens(table, { isWholeInput: true }), '51\t2\n');
  await t.throwsAsync(listens(table), { message: /^Line 1 .*Move them to the front/ });
});

const SAME_NAMES = {
  'bare tabs': ['id\tname\turl', '1\t"Odd" Trio\tu', '2\tSalt, Sand; Sea\t', '2\tSalt, Sand; Sea\t'],
  'quoted commas': ['\ufeff"ID","Name"', '1,"""Odd"" Trio"', ',', '2,"Salt, Sand; Sea"'],
  'a title and moved columns': ['Artists', '', 'name;artistID', '"""Odd"" Trio";1', '"Salt, Sand; Sea";2'],
};
for (const [form, lines] of Object.entries(SAME_NAMES)) {
  test(`names with ${form}`, (t) => {
    t.deepEqual(Object.fromEntries(parseArtistNames(lines)), { 1: '"Odd" Trio', 2: 'Salt, Sand; Sea' });
  });
}

test('doubtful names are refused', (t) => {
  t.throws(() => parseArtistNames(['id,name,url', '2,Salt, Sand,']), { message: /Put quotes around/ });
  t.throws(() => parseArtistNames(['id,name', '2,Salt', '2,Sand']), { message: /already named "Salt"/ });
  t.throws(() => parseArtistNames(['id,name', '2,']), { message: /artist 2 has no name/ });
  t.throws(() => parseArtistNames(['id,name', 'two,Salt']), { message: /whole-number id/ });
  t.throws(() => loadArtistNames('absent.dat'), { message: /Ship it with -files/ });
});
