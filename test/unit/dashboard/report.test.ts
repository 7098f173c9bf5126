import test from 'ava';
import { listText } from '../../../bridge/cli/output/job-text.ts';
import { keysCaveat } from '../../../bridge/dashboard/facts.ts';
import { html } from '../../../bridge/dashboard/markup.ts';
import { fold } from '../../../bridge/dashboard/panels/parts.ts';
import { htmlReport, textReport } from '../../../bridge/dashboard/report.ts';
import { analyse } from '../../../bridge/history/analysis.ts';
import type { JournalEntry } from '../../../bridge/history/job-record.ts';
import { type JobView, progressOf, summaryOf } from '../../../bridge/history/views.ts';
import { attemptId, entriesOf, HOSTILE, JOB, recordOf, START } from './records.ts';

function viewOf(entries: JournalEntry[]): JobView {
  const record = recordOf(entries);
  return { record, analysis: analyse(record, START) };
}

test('values are escaped once, however deeply they are nested', (t) => {
  const inner = html`<b title="${`"'`}">${'<&>'}</b>`;
  t.is(String(html`${[inner, [0, false, undefined]]}`), '<b title="&quot;&#39;">&lt;&amp;&gt;</b>0');
});

test('the text report says where the time went and what to change', (t) => {
  const text = textReport(viewOf(entriesOf({ reducers: 4, skew: 20 })), START);
  t.true(text.startsWith(`${JOB} succeeded: words\n`));
  t.regex(text, /^ {2}Started +2025-\S+ \S+ UTC.*^As of 2025-\S+ \S+ UTC/ms);
  t.regex(text, /^ {2}Time +7.7 s$/m);
  t.regex(text, /^ {2}maps +4.0 s +52% {2}#{16}$/m);
  t.regex(text, /Heaviest keys\n {2}"words": 19,100 records, reducer 0/);
  t.regex(text, /What to change\n {2}- Skew/);
  t.regex(textReport(viewOf(entriesOf()), START), /Nothing stands out/);
});

test('a grouped job is counted in tasks, with its splits and partitions beside them', (t) => {
  const facts = { job: JOB, name: 'n', user: 'u', maps: 0, splits: 100, reducers: 4, reduceTasks: 2 };
  const report = { attempt: attemptId('r', 0), host: 'worker', startedAt: START, at: START + 1 };
  const run = (reducer: number): JournalEntry[] => [
    { type: 'receipt', ...report, reducer, records: 1, recordBytes: 1, spilledBytes: 0 },
    { type: 'reduced', ...report, reducer, heaviest: [] },
  ];
  const entries: JournalEntry[] = [
    { type: 'job', at: START, facts },
    ...[0, 1, 3].flatMap(run),
    { type: 'attempt', ...report, state: 'succeeded' },
  ];
  t.regex(keysCaveat(recordOf(entries)), /known from 3 of 4 partitions\.$/);
  t.is(keysCaveat(recordOf([...entries, ...run(2)])), undefined);
  const view = viewOf([...entries, { type: 'job', at: START, facts: { ...facts, maps: 4 } }]);
  t.is(progressOf(view).reduce, 0.5);
  t.regex(textReport(view, START), /^ {2}Tasks +4 maps for 100 splits, 2 reducers for 4 partitions$/m);
  t.regex(listText([summaryOf(view.record)], START), / 4 for 100 +2 for 4 /);
  t.regex(textReport(viewOf(entriesOf()), START), /^ {2}Tasks +4 maps, 2 reducers$/m);
});

test('a job whose splits are grouped is not told to join them', (t) => {
  const record = recordOf(entriesOf({ maps: 20, mapMs: 1000 }));
  t.regex(analyse(record, START).advice.join(), /Join small files/);
  t.deepEqual(analyse({ ...record, splits: 100 }, START).advice, []);
});

test("users' text stays text in the HTML report", (t) => {
  const entries = entriesOf({ text: HOSTILE, reducers: 4, skew: 20 });
  const page = htmlReport(viewOf([...entries, { type: 'diagnosis', at: START, text: HOSTILE }]), '', START);
  t.notRegex(page, /<img|<script|"'>/);
  t.true(page.includes('&lt;script&gt;alert(2)&lt;/script&gt;&amp;amp;'));
});

test('a job can be drawn at every point of its course, with or without its facts', (t) => {
  for (const entries of [entriesOf(), entriesOf().slice(1), entriesOf({ maps: 0 }), entriesOf({ reducers: 0 })]) {
    for (let known = 0; known <= entries.length; known++) {
      const view = viewOf(entries.slice(0, known));
      t.notRegex(textReport(view, START) + htmlReport(view, '', START), /NaN|undefined|Infinity/);
    }
  }
});

test("the heat map's columns name the reducers that the daemon folded into them", (t) => {
  for (const reducers of [1, 64, 65, 100, 1000]) {
    const groups = fold(reducers, 64);
    for (let reducer = 0; reducer < reducers; reducer++) {
      const { first, end } = groups[Math.floor((reducer * groups.length) / reducers)];
      t.true(first <= reducer && reducer < end);
    }
  }
});
