import test from 'ava';
import { html } from '../../../bridge/dashboard/markup.ts';
import { fold } from '../../../bridge/dashboard/panels/parts.ts';
import { htmlReport, textReport } from '../../../bridge/dashboard/report.ts';
import { analyse } from '../../../bridge/history/analysis.ts';
import type { JournalEntry } from '../../../bridge/history/job-record.ts';
import type { JobView } from '../../../bridge/history/views.ts';
import { entriesOf, HOSTILE, JOB, recordOf, START } from './records.ts';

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
