import { readFile } from 'node:fs/promises';
import test, { type ExecutionContext } from 'ava';
import { parseRequest } from '../../../jobs/web-log/request.ts';
import { webLogSteps } from '../../../jobs/web-log/steps.ts';
import { bundle, realData, runSteps } from './pipeline.ts';

async function report(t: ExecutionContext, log: string | Buffer) {
  return runSteps(t, webLogSteps({ program: await bundle(t, 'web-log'), input: 'log', output: 'report' }), log);
}

const entry = (rest: string, time = '09/Mar/2024:23:59:01 +0530') => `192.0.2.1 - - [${time}] ${rest}`;

test('a Combined line gives its hour, path, status and size', (t) => {
  const line = '2001:db8::1 - ann lee [09/Mar/2024:23:59:01 +0530] "GET /a?u=ann HTTP/2.0" 200 512 "-" "curl/8 (x)"';
  t.deepEqual(parseRequest(line), { hour: '2024-03-09T23:00+05:30', url: '/a', status: '200', bytes: 512 });
});

const URLS = [
  ['GET /old.html', '/old.html'],
  ['GET /two words.html HTTP/1.0', '/two words.html'],
  ['GET /a\tb HTTP/1.0', '/a%09b'],
  ['GET /bare".gif HTTP/1.0', '/bare".gif'],
  ['GET /x\\" 500 9 HTTP/1.1', '/x\\" 500 9'],
  ['GET  HTTP/1.0', '-'],
  ['-', '-'],
];
for (const [requestLine, url] of URLS) {
  test(`the URL of ${JSON.stringify(requestLine)}`, (t) => {
    t.like(parseRequest(entry(`"${requestLine}" 400 -`)), { url, status: '400', bytes: 0 });
  });
}

test('damaged lines are not read as requests', (t) => {
  t.is(parseRequest(entry('"GET / HTTP/1.0" 200')), undefined);
  t.is(parseRequest(entry('"GET / HTTP/1.0" 200 1,024')), undefined);
  t.is(parseRequest(entry('"GET / HTTP/1.0" 200 1', '09/Mrz/2024:23:59:01 +0100')), undefined);
  t.is(parseRequest(entry('"GET / HTTP/1.0" 200 1', '09/Mar/2024:24:00:00 +0100')), undefined);
  t.is(parseRequest(entry(`"GET /cut${entry('"GET / HTTP/1.0" 200 1')}`)), undefined);
});

test('the report sums by hour, status and URL, and counts malformed lines', async (t) => {
  const log = [
    `\ufeff${entry('"GET /à HTTP/1.1" 200 100')}`,
    '',
    'server restarted',
    entry('"GET /à?page=2 HTTP/1.1" 200 20', '10/Mar/2024:00:00:00 +0530'),
    entry('"GET /gone HTTP/1.1" 404 -'),
  ];
  t.deepEqual(await report(t, log.join('\r\n')), {
    output:
      'hour 2024-03-09T23:00+05:30\t2\t100\nhour 2024-03-10T00:00+05:30\t1\t20\n' +
      'status 200\t2\t120\nstatus 404\t1\t0\nurl /gone\t1\t0\nurl /à\t2\t120\n',
    counters: { 'Web log,Requests': 3, 'Web log,Malformed lines': 1 },
  });
});

const nasa = realData('logs/NASA_access_log_Jul95.xaa');
nasa.test('every request in the NASA log is read', async (t) => {
  const { output, counters } = await report(t, await readFile(nasa.path));
  t.deepEqual(counters, { 'Web log,Requests': 13_376 });
  t.deepEqual(output.match(/^status .*/gm), [
    'status 200\t12017\t318578792',
    'status 302\t516\t43419',
    'status 304\t762\t0',
    'status 404\t81\t0',
  ]);
});
