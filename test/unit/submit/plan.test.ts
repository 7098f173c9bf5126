import test from 'ava';
import { loadSettings } from '../../../bridge/config/settings.ts';
import { QUICK_COMPILER } from '../../../bridge/hadoop/client/client.ts';
import { JobConf } from '../../../bridge/hadoop/conf/job-conf.ts';
import { wordsOf } from '../../../bridge/job/job-spec.ts';
import { newerArgument } from '../../../bridge/job/newer-names.ts';
import { comparatorSpecs, dialectOf } from '../../../bridge/records/dialect.ts';
import { decodeAgentConfig } from '../../../bridge/shuffle/agent-config.ts';
import { planShuffle, reasonFor } from '../../../bridge/submit/plan/plan.ts';
import { instructionsFor } from '../../../bridge/submit/plan/swaps.ts';
import { warningsFor } from '../../../bridge/submit/warnings/warnings.ts';
import { profileOf } from '../../../bridge/toolchain/profiles.ts';

const LIB = 'org.apache.hadoop.mapred.lib.';
const PARTITIONER = { 'mapred.partitioner.class': `${LIB}KeyFieldBasedPartitioner` };
const COMPARATOR = { 'mapred.output.key.comparator.class': `${LIB}KeyFieldBasedComparator` };
const settings = loadSettings('/nonexistent', {});

function spec(properties = {}, more = {}, version = '1.2.1') {
  const profile = profileOf(version);
  const base = {
    'mapred.job.tracker': 'master:8021',
    'mapreduce.framework.name': 'yarn',
    'mapred.mapoutput.key.class': 'org.apache.hadoop.io.Text',
  };
  return {
    args: [],
    cwd: '/',
    output: 'out',
    files: [],
    profile,
    conf: new JobConf(Object.entries({ ...base, ...properties }), profile.family),
    ...more,
  };
}

test("a job with a class loader of its own is bridged, and Hadoop runs even Streaming's classes for it", (t) => {
  const isolated = { 'mapreduce.job.classloader': 'true' };
  t.like(planShuffle(spec(isolated, {}, '3.3.5'), settings), { shuffle: 'auto', keys: 'text' });
  t.like(planShuffle(spec({ ...isolated, 'mapreduce.job.reduces': '0' }, {}, '3.3.5'), settings), {
    hasAdapter: false,
  });
  t.like(planShuffle(spec(isolated), settings), { shuffle: 'auto', keys: undefined });
});

test("Streaming's usual classes go through the broker", (t) => {
  const usual = {
    ...PARTITIONER,
    ...COMPARATOR,
    'mapred.mapper.class': `${LIB}IdentityMapper`,
    'mapred.reducer.class': `${LIB}aggregate.ValueAggregatorReducer`,
  };
  t.like(planShuffle(spec({ ...usual, 'mapred.reduce.tasks': '3' }), settings), {
    shuffle: 'auto',
    reducers: 3,
    buckets: 3,
  });
  t.is(planShuffle(spec({ 'mapred.reduce.tasks': '3' }), { ...settings, balance: true }).buckets, 96);
});

test('the tasks are to check whatever the plan has read, but not the address that a relay changes', (t) => {
  const { plannedFrom } = planShuffle(spec(), { ...settings, encrypt: false });
  for (const name of ['mapred.reduce.tasks', 'mapred.partitioner.class', 'mapreduce.shuffle.ssl.enabled'])
    t.true(plannedFrom.includes(name), name);
  t.false(plannedFrom.includes('mapred.job.tracker'));
});

test('a job that fits uber mode is left to it, unless it asks for what only the bridge does', (t) => {
  const plan = (more) => planShuffle(spec({}, { uber: true }, '3.3.5'), { ...settings, ...more });
  t.like(plan({}), { shuffle: 'stock', obstacle: { code: 'UBER' } });
  const asked = [{ shuffle: 'push' }, { shuffle: 'pull' }, { balance: true }];
  t.deepEqual(
    asked.map((more) => plan(more).shuffle),
    ['push', 'pull', 'auto'],
  );
});

test('a plain streaming job with no reducers gets the adapter, and no agent', (t) => {
  const job = spec({ 'mapred.reduce.tasks': '0' });
  const plan = planShuffle(job, settings);
  t.like(plan, { shuffle: 'none', hasAdapter: true, reducers: 0, obstacle: undefined });
  t.true(plan.plannedFrom.includes('mapred.reduce.tasks'));
  const { adapter, swap, needsNode } = instructionsFor(job, settings, undefined, plan);
  t.regex(adapter, /\.jar$/);
  t.deepEqual([needsNode, swap['bridge.agent.config'], swap['bridge.shuffle.id']], [false, undefined, undefined]);
});

test('any other job with no reducers goes without, and nothing is said of it', (t) => {
  const mapOnly = (properties = {}, more = {}) => spec({ 'mapred.reduce.tasks': '0', ...properties }, more);
  const plans = [
    planShuffle(mapOnly(), { ...settings, shuffle: 'stock' }),
    planShuffle(mapOnly(), settings, { code: 'UNLINKED' }),
    ...[
      mapOnly({ 'mapred.mapper.class': 'Own' }),
      mapOnly({ 'mapred.mapper.new-api': 'true' }),
      mapOnly({ 'mapred.max.map.failures.percent': '1' }),
      mapOnly({ 'mapred.skip.map.max.skip.records': '1' }),
      mapOnly({ 'mapred.job.tracker': 'local' }),
      mapOnly({}, { uber: true }),
      mapOnly({}, { otherCluster: true }),
      mapOnly({}, { missingApi: 'Task.committer' }),
    ].map((job) => planShuffle(job, settings)),
  ];
  for (const [i, plan] of plans.entries())
    t.like(plan, { shuffle: 'none', hasAdapter: false, obstacle: undefined }, `job ${i}`);
});

test('each fallback gives its reason', (t) => {
  const reason = (properties) => reasonFor(planShuffle(spec(properties), settings));
  t.is(reason({ 'mapred.reduce.tasks': '0' }), 'the job has no reducers');
  t.is(
    reason({ 'mapred.mapper.class': 'Own', 'mapreduce.job.map.output.collector.class': 'Fast' }),
    'the map output collector is the Java class Fast',
  );
  t.is(reason({ 'mapred.skip.map.max.skip.records': '1' }), 'bad-record skipping is on');
  t.is(reason({ 'mapred.job.tracker': 'local' }), "the job runs in Hadoop's local mode");
  t.regex(reasonFor(planShuffle(spec({}, { otherCluster: true }), settings)), /another cluster's master/);
});

test('a job that tolerates failed tasks goes to stock under any shuffle', (t) => {
  for (const name of ['mapred.max.map.failures.percent', 'mapreduce.reduce.failures.maxpercent']) {
    for (const shuffle of ['auto', 'push', 'pull']) {
      const plan = planShuffle(spec({ [name]: '1' }, {}, '3.3.5'), { ...settings, shuffle });
      t.like(plan, { shuffle: 'stock', obstacle: { code: 'TOLERATES_FAILURES' } });
    }
  }
  t.true(planShuffle(spec(), settings).plannedFrom.includes('mapred.max.map.failures.percent'));
});

test('past the limit on reducers, auto goes to stock and push is refused', (t) => {
  const job = spec({ 'mapred.reduce.tasks': '10001' });
  t.is(reasonFor(planShuffle(job, settings)), 'the job has more reducers than the limit of 10000');
  t.throws(() => planShuffle(job, { ...settings, shuffle: 'push' }), { code: 'LIMIT_EXCEEDED' });
});

test("a driver's job waits 15 minutes for Kafka, takes any record that fits its heap, and brings Node", (t) => {
  const told = (more, own = {}) => {
    const job = spec({ 'mapred.child.java.opts': '-Xmx300m' }, more);
    const { swap, node } = instructionsFor(job, { ...settings, ...own }, { shuffle: { id: 'r', buckets: 1 } });
    const { kafkaTimeoutMs, maxRecordBytes } = decodeAgentConfig(swap['bridge.agent.config']);
    return [kafkaTimeoutMs / 1000, maxRecordBytes / 2 ** 20, node];
  };
  t.deepEqual(told({}), [75, 128, undefined]);
  t.deepEqual(told({ driver: {} }), [900, 300, process.execPath]);
  const local = { node: process.execPath, 'hdfs.url': 'http://127.0.0.1:9870', shuffle: 'push' };
  t.deepEqual(told({ driver: {} }, local), [75, 128, undefined]);
});

test("a job's own classes are left to Hadoop, in an ordinary JVM, and only Hadoop's own keys sort as bytes", (t) => {
  const keysOf = (properties) => planShuffle(spec({ 'mapred.partitioner.class': 'Own', ...properties }), settings).keys;
  t.is(planShuffle(spec(), settings).keys, undefined);
  t.is(keysOf({}), 'text');
  t.is(keysOf({ 'mapred.mapoutput.key.class': '' }), 'signed');
  t.is(keysOf({ 'mapred.mapoutput.key.class': 'org.apache.hadoop.io.DoubleWritable' }), 'opaque');
  t.is(keysOf({ 'io.serializations': 'Own,org.apache.hadoop.io.serializer.WritableSerialization' }), 'opaque');
  t.is(keysOf({ ...COMPARATOR, 'mapred.text.key.comparator.options': '-k1x' }), 'opaque');
  const { swap } = instructionsFor(spec(), settings, { shuffle: { id: 'r', buckets: 1 } }, { keys: 'text' });
  t.deepEqual(
    Object.keys(swap).filter((name) => !name.startsWith('bridge.')),
    [],
  );
});

test('under a limit on memory, a Java job makes room for its agent, and its own options win', (t) => {
  const swapsOf = (properties) => {
    const job = spec({ 'mapreduce.map.java.opts': '-Xmx800m', ...properties }, {}, '3.3.5');
    const plan = planShuffle({ ...job, driver: {} }, settings);
    return instructionsFor(job, settings, { shuffle: { id: 'r', buckets: 1 } }, plan).swap;
  };
  t.is(swapsOf({})['mapreduce.map.memory.mb'], '1756');
  t.is(swapsOf({})['mapreduce.map.java.opts'], '-XX:CompressedClassSpaceSize=128m -Xmx800m');
  t.is(swapsOf({ 'yarn.nodemanager.vmem-check-enabled': 'false' })['mapreduce.map.java.opts'], undefined);
  t.is(decodeAgentConfig(swapsOf({})['bridge.agent.config']).limits.map.physical, 512 * 2 ** 20);
});

test('a job that asks Hadoop to compress its map output gets that, unless mrbridge.compress says otherwise', (t) => {
  const compression = (job, compress = 'auto') => {
    const { swap } = instructionsFor(job, { ...settings, compress }, { shuffle: { id: 'r', buckets: 1 } });
    return decodeAgentConfig(swap['bridge.agent.config']).compress;
  };
  t.is(compression(spec()), 'auto');
  t.is(compression(spec({ 'mapred.compress.map.output': 'false' })), 'auto');
  t.is(compression(spec({ 'mapred.compress.map.output': 'true' })), 'always');
  t.is(compression(spec({ 'mapreduce.map.output.compress': 'TRUE' }, {}, '3.3.5')), 'always');
  t.is(compression(spec({ 'mapred.compress.map.output': 'true' }), 'never'), 'never');
});

test('a job is encrypted unless it turns that off, which it cannot where it, its site or Kerberos asks for it', (t) => {
  t.true(planShuffle(spec(), settings).encrypted);
  const encrypted = (properties, more) =>
    planShuffle(spec(properties), { ...settings, encrypt: false, ...more }).encrypted;
  t.false(encrypted({}));
  t.true(encrypted({ 'mapreduce.job.encrypted-intermediate-data': 'TRUE' }));
  t.true(encrypted({ 'mapreduce.shuffle.ssl.enabled': 'true' }));
  t.true(encrypted({ 'hadoop.security.authentication': 'kerberos' }, { 'hadoop.kerberos': true }));
  t.throws(() => encrypted({ 'hadoop.security.authentication': 'kerberos' }), { message: /mrbridge attach/ });
});

test('a Hadoop that lacks something, and a job for Tez, stay on their own shuffle', (t) => {
  t.like(planShuffle(spec({}, { missingApi: 'Task.committer' }), settings), { shuffle: 'stock' });
  t.regex(reasonFor(planShuffle(spec({ 'mapreduce.framework.name': 'yarn-tez' }, {}, '3.3.5'), settings)), /yarn-tez/);
});

test('what only a later Hadoop knows is named with the release that it needs', (t) => {
  const args = [
    '-D',
    'mapreduce.map.memory.mb=9',
    '-Dyarn.app.mapreduce.am.env=a',
    '-D',
    'mapreduce.job.acl-view-job=*',
  ];
  t.deepEqual(warningsFor(spec({}, { args })), [
    'mapreduce.map.memory.mb needs Hadoop 2 or later. Hadoop 1.2.1 ignores it.',
    'yarn.app.mapreduce.am.env needs Hadoop 2 or later. Hadoop 1.2.1 ignores it.',
  ]);
  t.deepEqual(warningsFor(spec({}, { args }, '2.10.2')), []);
  for (const word of ['-lazyOutput', 'org.apache.hadoop.mapred.lib.CombineTextInputFormat']) {
    t.is(newerArgument([word], profileOf('1.2.1')).cause, `${word} needs Hadoop 2 or later, and this is 1.2.1.`);
    t.is(newerArgument([word], profileOf('3.3.5')), undefined);
  }
});

test('HDFS packets grow only for a bridge job that writes one file a task and has not chosen a size', (t) => {
  const text = { 'mapred.output.format.class': 'org.apache.hadoop.mapred.TextOutputFormat' };
  const shuffle = { shuffle: { id: 'r', buckets: 1 } };
  const packet = (job, itsShuffle) => instructionsFor(job, settings, itsShuffle).swap['dfs.write.packet.size'];
  t.is(packet(spec(text), shuffle), '262144');
  t.is(packet(spec(text), undefined), undefined);
  t.is(packet(spec({ ...text, 'dfs.write.packet.size': '65536' }), shuffle), undefined);
  t.is(packet(spec({ 'mapred.output.format.class': `${LIB}MultipleTextOutputFormat` }), shuffle), undefined);
  t.is(packet(spec(text, {}, '3.4.2'), shuffle), undefined);
});

test("a job's own JVM options and reuse setting win", (t) => {
  const shuffle = { shuffle: { id: 'r', buckets: 1 } };
  const own = instructionsFor(
    spec({ 'mapred.child.java.opts': '-Xmx1g -XX:+UseG1GC' }, { args: ['-D', 'mapred.job.reuse.jvm.num.tasks=1'] }),
    settings,
    shuffle,
  );
  const ahead = [
    ...QUICK_COMPILER,
    '-Djavax.xml.parsers.DocumentBuilderFactory=org.mrbridge.StartUpXml',
    '-Djavax.xml.transform.TransformerFactory=org.mrbridge.TaskStart',
    '-XX:+NeverActAsServerClassMachine',
    '-XX:CompressedClassSpaceSize=64m',
    '-XX:ReservedCodeCacheSize=48m',
  ];
  t.is(own.swap['mapred.child.java.opts'], `${ahead.join(' ')} -Xmx1g -XX:+UseG1GC`);
  t.false('mapred.map.child.java.opts' in own.swap, "it would hide a worker's final options");
  t.false('mapred.job.reuse.jvm.num.tasks' in own.swap);
  t.deepEqual(
    instructionsFor(spec({ 'mapred.output.dir': 'hdfs://n/out' }), { ...settings, shuffle: 'stock' }, undefined),
    {
      handOver: false,
      masterOnly: false,
      adapter: undefined,
      secrets: undefined,
      node: undefined,
      needsNode: false,
      namesSplits: false,
      plannedFrom: '',
      swap: {},
    },
  );
});

test('commands split as Streaming splits them', (t) => {
  t.deepEqual(wordsOf(`sh  'a b' c"d e"f "" "it's" g\\ h`), ['sh', 'a b', 'c', 'd e', 'f', "it's", 'g\\', 'h']);
});

const WARNINGS = {
  'a -k field beyond the key': [
    spec({ ...COMPARATOR, 'mapred.text.key.comparator.options': '-k2,2n' }),
    /field 2, beyond the key.*stream\.num\.map\.output\.key\.fields=2/,
  ],
  'partitioner options without their class': [
    spec({ 'mapred.text.key.partitioner.options': '-k1,1' }),
    /Add -partitioner \S+KeyFieldBasedPartitioner/,
  ],
  'comparator options without their class': [
    spec({ 'mapred.text.key.comparator.options': '-n' }),
    /Add -D mapred\.output\.key\.comparator\.class=/,
  ],
  'a Hadoop 2 property': [
    spec({ 'mapreduce.job.reduces': '4' }),
    /mapreduce\.job\.reduces is a Hadoop 2 name.*-D mapred\.reduce\.tasks=4/,
  ],
  'a Hadoop 2 class': [
    spec({
      'mapreduce.job.output.key.comparator.class': 'org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator',
    }),
    /-D mapred\.output\.key\.comparator\.class=org\.apache\.hadoop\.mapred\.lib\.KeyFieldBasedComparator/,
  ],
  'a -cmdenv value with a space': [
    spec({}, { args: ['-cmdenv', 'A=b c'] }),
    /-cmdenv A will be cut at its first space/,
  ],
  'a shipped name with a space': [
    spec({}, { files: [{ path: '/a b', name: 'a b', inJar: true }] }),
    /"a b" will not reach the task/,
  ],
  'a shipped zip': [spec({}, { files: [{ path: '/m.zip', name: 'm.zip', inJar: true }] }), /as lib\/m\.zip/],
};

for (const [title, [job, expected]] of Object.entries(WARNINGS)) {
  test(`it warns of ${title}`, (t) => {
    t.is(warningsFor(job).length, 1);
    t.regex(warningsFor(job)[0], expected);
  });
}

test('the Hadoop 2 comparator class reads only its own property names on 1.2.1', (t) => {
  const newer = {
    'mapred.output.key.comparator.class': 'org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator',
  };
  const ignored = spec({ ...newer, 'mapred.text.key.comparator.options': '-r' });
  const heeded = spec({ ...newer, 'mapreduce.partition.keycomparator.options': '-r' });
  t.is(dialectOf(ignored.conf, 1).order, undefined);
  t.regex(warningsFor(ignored).join(), /Use org\.apache\.hadoop\.mapred\.lib\.KeyFieldBasedComparator/);
  t.like(comparatorSpecs(heeded.conf), [{ reverse: true }]);
  t.deepEqual(warningsFor(heeded), []);
});

test('a sound job gets no warning', (t) => {
  const secondarySort = {
    ...PARTITIONER,
    ...COMPARATOR,
    'mapred.text.key.partitioner.options': '-k1,1',
    'mapred.text.key.comparator.options': '-k2,2n',
  };
  t.deepEqual(
    warningsFor(
      spec(
        { ...secondarySort, 'stream.num.map.output.key.fields': '2' },
        { args: ['-cmdenv', 'A=b', '-mapper', 'a b'] },
      ),
    ),
    [],
  );
  t.deepEqual(warningsFor(spec({ ...secondarySort, 'map.output.key.field.separator': ',' })), []);
  t.deepEqual(warningsFor(spec({ 'mapreduce.job.reduces': '4', 'mapred.reduce.tasks': '4' })), []);
  t.deepEqual(warningsFor(spec({ 'mapreduce.job.reduces': '4' }, {}, '3.4.2')), []);
});

test('where Kafka replicates, auto pushes only small segments and keeps one copy of the rest', (t) => {
  const routing = (mode: string, isReplicated: boolean) => {
    const { swap } = instructionsFor(spec(), settings, { shuffle: { id: 'r', buckets: 1, mode }, isReplicated });
    const { maxPushedSegmentBytes, pulledCopies } = decodeAgentConfig(swap['bridge.agent.config'], undefined);
    return [maxPushedSegmentBytes / 2 ** 20, pulledCopies];
  };
  t.deepEqual(routing('auto', true), [1, 1]);
  t.deepEqual(routing('auto', false), [64, 2]);
  t.deepEqual(routing('pull', true), [64, 2]);
});

test("auto leaves a driver's Java job with small splits to Hadoop's shuffle, unless it asks for secrecy", (t) => {
  const planned = (mb: number, properties = {}, own = {}) => {
    const job = spec({ 'mapred.mapper.class': 'Own', 'mapred.map.tasks': '3', ...properties });
    return planShuffle({ ...job, driver: { inputBytes: mb * 2 ** 20 } }, { ...settings, ...own }).obstacle?.code;
  };
  t.deepEqual([planned(5.9), planned(6)], ['SMALL_SPLITS', undefined]);
  t.is(planned(1, { 'mrbridge.encrypt': 'true' }), undefined);
  t.is(planned(1, {}, { shuffle: 'push' }), undefined);
});
