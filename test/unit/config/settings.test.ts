import test, { type ExecutionContext } from 'ava';
import { readClusterFile, writeClusterFile } from '../../../bridge/config/cluster-file.ts';
import { loadSettings, settingsInForce, withJobProperties } from '../../../bridge/config/settings.ts';
import { scratch } from './scratch.ts';

const fromFile = (t: ExecutionContext, text: string) => loadSettings(scratch(t, { 'mrbridge.properties': text }), {});

test('each source overrides the one before: defaults, cluster, file, environment, job', (t) => {
  const cluster = { 'reduce.buffer.mb': '1', 'record.max.mb': '1', 'journal.days': '1', 'retry.timeout.seconds': '1' };
  const home = scratch(t, {
    'cluster.json': JSON.stringify({ format: 1, settings: cluster }),
    'mrbridge.properties': 'record.max.mb=2\njournal.days=2\nretry.timeout.seconds=2\n',
  });
  const loaded = loadSettings(home, { MRBRIDGE_JOURNAL_DAYS: '3', MRBRIDGE_RETRY_TIMEOUT_SECONDS: '3' });
  t.like(
    withJobProperties(loaded, [
      ['mrbridge.retry.timeout.seconds', '4'],
      ['mapred.reduce.tasks', '9'],
    ]),
    {
      'map.buffer.mb': 64,
      'reduce.buffer.mb': 1,
      'record.max.mb': 2,
      'journal.days': 3,
      'retry.timeout.seconds': 4,
    },
  );
  t.is(loaded['retry.timeout.seconds'], 3);
});

for (const [form, text] of Object.entries({
  'a byte order mark': '\ufeffshuffle=pull\nkafka.brokers=a:1,b:2',
  'UTF-16': Buffer.from('\ufeffshuffle=pull\r\nkafka.brokers=a:1,b:2', 'utf16le'),
  'CRLF line ends': 'shuffle=pull\r\nkafka.brokers=a:1,b:2\r\n',
  'CR line ends': 'shuffle=pull\rkafka.brokers=a:1,b:2\r',
  colons: 'shuffle: pull\nkafka.brokers:a:1,b:2',
  quotes: `shuffle="pull"\nkafka.brokers = 'a:1, b:2'`,
  'other case and the prefix': 'MRBridge.Shuffle=PULL\nKAFKA.BROKERS=a:1;b:2',
  'comments and padding': '# one\n! two\n\n\t shuffle \t= pull  \n; three\nkafka.brokers=a:1 b:2',
})) {
  test(`a settings file may have ${form}`, (t) => {
    const settings = fromFile(t, text);
    t.deepEqual([settings.shuffle, settings['kafka.brokers']], ['pull', ['a:1', 'b:2']]);
  });
}

test('a password keeps its odd characters, and the spaces inside its quotes', (t) => {
  t.is(fromFile(t, 'kafka.sasl.password=" a=b:#c\' "')['kafka.sasl.password'], " a=b:#c' ");
});

test('a mistake in the file is named with its line and its remedy', (t) => {
  for (const [line, message] of [
    ['shufle=push', /line 2: there is no setting mrbridge\.shufle\. Did you mean mrbridge\.shuffle\?$/],
    ['constructor=1', /line 2: there is no setting mrbridge\.constructor\./],
    ['shuffle=fast', /line 2: mrbridge\.shuffle cannot be "fast"\. Use one of auto, push, pull, stock\.$/],
    ['map.buffer.mb=513', /line 2: .* Use a whole number from 1 to 512\.$/],
    ['map.buffer.mb=1e2', /line 2: .* cannot be "1e2"/],
    ['shuffle push', /line 2: write a setting as name=value/],
  ] as const) {
    t.throws(() => fromFile(t, `# settings\r\n${line}`), { code: 'BAD_CONFIG', message });
  }
});

test('a near miss in the environment gets a suggestion; unrelated and empty variables are ignored', (t) => {
  const home = scratch(t);
  t.throws(() => loadSettings(home, { MRBRIDGE_SHUFLE: 'push' }), {
    message: 'There is no setting MRBRIDGE_SHUFLE. Did you mean MRBRIDGE_SHUFFLE?',
  });
  t.is(loadSettings(home, { MRBRIDGE_HOME: home, MRBRIDGE_MY_OWN: 'x', MRBRIDGE_SHUFFLE: '' }).shuffle, 'auto');
});

test('a misspelt job property gets a suggestion', (t) => {
  t.throws(() => withJobProperties(fromFile(t, ''), [['mrbridge.balanse', 'true']]), {
    message: '-D mrbridge.balanse: there is no setting mrbridge.balanse. Did you mean mrbridge.balance?',
  });
});

test('the password is refused with -D in any case, and is not repeated', (t) => {
  for (const name of ['mrbridge.kafka.sasl.password', 'MRBRIDGE.Kafka.SASL.Password']) {
    const error = t.throws(() => withJobProperties(fromFile(t, ''), [[name, 'sesame']]), {
      code: 'BAD_CONFIG',
      message: /Put it in mrbridge\.properties or MRBRIDGE_KAFKA_SASL_PASSWORD\.$/,
    });
    t.notRegex(error.message, /sesame/);
  }
});

test('a cluster file of format 1 opens', (t) => {
  const home = scratch(t, {
    'cluster.json': `{
      "format": 1,
      "settings": { "cluster.id": "c0ffee", "kafka.brokers": "127.0.0.1:9092", "hadoop.version": "1.2.1" },
      "local": { "version": "1.2.1", "workers": 2, "dataNodes": 3, "brokers": 1, "brokerHeapMb": 512,
                 "stock": false, "firstPort": 21000, "properties": { "io.sort.mb": "50" } }
    }`,
  });
  t.like(readClusterFile(home)?.local, { workers: 2, dataNodes: 3, properties: { 'io.sort.mb': '50' } });
  t.like(loadSettings(home, {}), { 'cluster.id': 'c0ffee', 'kafka.brokers': ['127.0.0.1:9092'] });
});

test('a cluster file is absent until written, and then reads back', (t) => {
  const home = scratch(t);
  t.is(readClusterFile(home), undefined);
  writeClusterFile(home, { settings: { 'cluster.id': 'abc' } });
  t.like(readClusterFile(home), { format: 3, settings: { 'cluster.id': 'abc' } });
});

test('a cluster file that is newer or damaged is refused', (t) => {
  const read = (text: string) => () => readClusterFile(scratch(t, { 'cluster.json': text }));
  t.throws(read('{"format":4,"settings":{}}'), { code: 'UNSUPPORTED', message: /has format 4, not 1 to 3\. Upgrade/ });
  t.throws(read('{"format":1,"sett'), { code: 'BAD_FORMAT', message: /cluster\.json is damaged/ });
});

test('a cluster file of the wrong shape is named', (t) => {
  for (const text of [
    'null',
    '{"format":1}',
    '{"format":1,"settings":{"journal.days":3}}',
    '{"format":1,"settings":{},"local":1}',
  ])
    t.throws(() => readClusterFile(scratch(t, { 'cluster.json': text })), {
      code: 'BAD_FORMAT',
      message: /cluster\.json is damaged/,
    });
});

test('the settings in force name their sources, and hide secrets', (t) => {
  const home = scratch(t, {
    'mrbridge.properties': '# Ours\nretry.timeout.seconds=9\nkafka.sasl.password=hush\nshuffle=push\n',
  });
  const shown = Object.fromEntries(
    settingsInForce(home, { MRBRIDGE_SHUFFLE: 'PULL' }).map(({ name, value, source }) => [
      name,
      `${value} ${source.replace(home, '')}`,
    ]),
  );
  t.like(shown, {
    'mrbridge.balance': 'false default',
    'mrbridge.shuffle': 'pull MRBRIDGE_SHUFFLE',
    'mrbridge.retry.timeout.seconds': '9 /mrbridge.properties, line 2',
    'mrbridge.kafka.sasl.password': '(hidden) /mrbridge.properties, line 3',
  });
});

test('the former name of the retry timeout is refused with the present one, wherever it is given', (t) => {
  const message = /no setting mrbridge\.patience\.seconds\. Did you mean mrbridge\.retry\.timeout\.seconds\?/;
  t.throws(() => fromFile(t, 'patience.seconds=9'), { message });
  t.throws(() => loadSettings(scratch(t, {}), { MRBRIDGE_PATIENCE_SECONDS: '9' }), { message });
  t.throws(() => withJobProperties(fromFile(t, ''), [['mrbridge.patience.seconds', '9']]), { message });
});

test("a property of Hadoop's is sent where it belongs", (t) => {
  t.throws(() => fromFile(t, 'mapred.job.queue.name=etl'), {
    message: /line 1: .* is a property of Hadoop's.* Give it with -D/,
  });
});

test("the machine's settings lie below a user's own, and do not hold for another cluster", (t) => {
  const cluster = (id: string) => JSON.stringify({ format: 2, settings: { 'cluster.id': id } });
  const MRBRIDGE_SITE = scratch(t, {
    'cluster.json': cluster('site'),
    'mrbridge.properties': 'shuffle=pull\njournal.days=3\n',
  });
  const seen = (files) => {
    const settings = loadSettings(scratch(t, files), { MRBRIDGE_SITE });
    return [settings['cluster.id'], settings.shuffle, settings['journal.days'] === 3];
  };
  t.deepEqual(seen({}), ['site', 'pull', true]);
  t.deepEqual(seen({ 'mrbridge.properties': 'shuffle=stock' }), ['site', 'stock', true]);
  t.deepEqual(seen({ 'cluster.json': cluster('site') }), ['site', 'pull', true]);
  t.deepEqual(seen({ 'cluster.json': cluster('own') }), ['own', 'auto', false]);
});
