import { join } from 'node:path';
import test, { type ExecutionContext } from 'ava';
import { CLASSIC } from '../../../bridge/hadoop/classic/family.ts';
import { JobConf } from '../../../bridge/hadoop/conf/job-conf.ts';
import { expanded } from '../../../bridge/hadoop/conf/properties.ts';
import { readSiteFiles, siteXml } from '../../../bridge/hadoop/conf/site-xml.ts';
import { YARN } from '../../../bridge/hadoop/yarn/family.ts';
import { scratch } from './scratch.ts';

const site = (body: string): string =>
  `<?xml version="1.0"?>\n<?xml-stylesheet type="text/xsl" href="configuration.xsl"?>\n` +
  `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">${body}</configuration>`;
const property = (name: string, value: string, more = ''): string =>
  `<property><name>${name}</name><value>${value}</value>${more}</property>`;

function read(t: ExecutionContext, files: Record<string, string>, names = ['site.xml']) {
  const folder = scratch(t, files);
  return readSiteFiles(names.map((name) => join(folder, name)));
}

test('values stay text, and comments and empty values are skipped', (t) => {
  const body = [
    `<!-- ${property('old', 'x')} -->`,
    property('\n  umask\n', '007'),
    property('flag', 'true', '<description>Not <b>this</b></description>'),
    property('size', '<!-- was 5 -->1e3'),
    property('empty', ''),
  ].join('\r\n');
  t.deepEqual(read(t, { 'site.xml': `\ufeff${site(body)}` }), { umask: '007', flag: 'true', size: '1e3' });
});

test('a site file may be in UTF-16 of either byte order', (t) => {
  const bytes = () => Buffer.from(`\ufeff${site(property('a', 'é'))}`, 'utf16le');
  for (const file of [bytes(), bytes().swap16()]) t.deepEqual(read(t, { 'site.xml': file }), { a: 'é' });
});

test('a site file is in the encoding that it declares', (t) => {
  const declared = (name: string) => site(property('a', 'é')).replace('"1.0"', `"1.0" encoding="${name}"`);
  const files = [
    ['ISO-8859-1', 'latin1'],
    ['windows-1252', 'latin1'],
    ['UTF-16', 'utf16le'],
  ];
  for (const [name, encoding] of files)
    t.deepEqual(read(t, { 'site.xml': Buffer.from(declared(name), encoding) }), { a: 'é' });
});

test('a site file may declare entities, and bring another file in as one', (t) => {
  const entities = '<!DOCTYPE configuration [<!ENTITY host "master"><!ENTITY more SYSTEM "more.xml">]>';
  const files = {
    'site.xml': `${entities}<configuration>${property('a', '&host;')}&more;</configuration>`,
    'more.xml': property('b', '2'),
  };
  t.deepEqual(read(t, files), { a: 'master', b: '2' });
});

test('entities, character references and CDATA are decoded once', (t) => {
  const body =
    property('a', '&lt;&amp;lt;') + property('b', 'x&#9;&#xe9;&amp;#9;') + property('c', '<![CDATA[<&amp;>]]>');
  t.deepEqual(read(t, { 'site.xml': site(body) }), { a: '<&lt;', b: 'x\té&#9;', c: '<&amp;>' });
});

test('a later value wins unless an earlier one is final', (t) => {
  const files = {
    'a.xml': site(property('open', '1', '<final>false</final>') + property('shut', '1', '<final>true</final>')),
    'b.xml': site(property('open', '2') + property('shut', '2')),
  };
  t.deepEqual(read(t, files, ['a.xml', 'b.xml']), { open: '2', shut: '1' });
});

test('includes are read in place, relative to the file that names them, or else their fallback', (t) => {
  const fallback = `<xi:include href="absent.xml"><xi:fallback>${property('d', 'spare')}</xi:fallback></xi:include>`;
  const optional = '<xi:include href="absent.xml"><xi:fallback/></xi:include>';
  const files = {
    'site.xml': site(
      `${property('a', '1')}<xi:include href="more/one.xml"/>${property('b', '1')}${fallback}${optional}`,
    ),
    'more/one.xml': site(`${property('a', '2')}${property('b', '2')}<xi:include href="two.xml"/>`),
    'more/two.xml': property('c', '3'),
  };
  t.deepEqual(read(t, files), { a: '2', b: '1', c: '3', d: 'spare' });
});

test('a loop of includes, a missing include and broken XML each name the file', (t) => {
  for (const [body, message] of [
    ['<xi:include href="site.xml"/>', /site\.xml cannot be read as XML: .*recursion/],
    ['<xi:include href="absent.xml"/>', /site\.xml cannot be read as XML: .*absent\.xml/],
    ['<property><name>a</name>', /site\.xml cannot be read as XML/],
  ] as const) {
    t.throws(() => read(t, { 'site.xml': site(body) }), { code: 'BAD_CONFIG', message });
  }
});

test('written properties read back', (t) => {
  const properties = { opts: `-Da="<b>" -Dc='d&e' &#9;`, umask: '007', path: '${base}/données' };
  t.deepEqual(read(t, { 'site.xml': siteXml(properties) }), properties);
});

test('variables are filled in through each other, and unknown ones stay', (t) => {
  const properties = {
    host: 'nn$&',
    address: '${host}:9000',
    url: 'hdfs://${address}/${user.name}',
    odd: '${toString}',
  };
  t.is(expanded(properties, 'url'), 'hdfs://nn$&:9000/${user.name}');
  t.is(expanded(properties, 'odd'), '${toString}');
  t.is(expanded(properties, 'absent'), undefined);
});

test('a loop of variables is refused', (t) => {
  t.throws(() => expanded({ a: '${b}', b: 'x${a}' }, 'a'), { code: 'BAD_CONFIG', message: /^a refers to itself/ });
});

test('a job property has its new name on Hadoop 3 only, and an empty one is unset', (t) => {
  const properties = Object.entries({
    'mapred.reduce.tasks': '2',
    'mapreduce.job.reduces': '5',
    'io.sort.mb': '9',
    blank: '',
  });
  const [classic, yarn] = [new JobConf(properties, CLASSIC), new JobConf(properties, YARN)];
  t.deepEqual([classic.get('mapred.reduce.tasks'), yarn.get('mapred.reduce.tasks')], ['2', '5']);
  t.is(yarn.get('io.sort.mb'), '9');
  t.is(classic.get('blank'), undefined);
});

test('job numbers are read as Hadoop reads them', (t) => {
  const int = (text: string, family = CLASSIC) => new JobConf([['n', text]], family).int('n', 99);
  t.deepEqual(
    ['007', '-3', '+3', '0x1F', '-0X10', '2147483647'].map((text) => int(text)),
    [7, -3, 3, 31, -16, 2147483647],
  );
  for (const text of ['', ' 3', '3.0', '1e3', 'three', '2147483648']) t.is(int(text), 99, text);
  t.is(int(' 3 ', YARN), 3);
});
