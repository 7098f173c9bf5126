import * as z from 'zod/mini';

interface Setting<T> {
  type: z.ZodMiniType<T>;
  /** What a good value looks like, for error messages. */
  expects: string;
  fallback: string;
  meaning: string;
}

type Kind<T> = Pick<Setting<T>, 'type' | 'expects'>;

function matching(pattern: RegExp, expects: string): Kind<string> {
  return { type: z.string().check(z.regex(pattern)), expects };
}

function oneOf<const T extends string>(...words: T[]): Kind<T> {
  return { type: z.pipe(z.string().check(z.toLowerCase()), z.enum(words)), expects: `one of ${words.join(', ')}` };
}

function whole(min: number, max: number): Kind<number> {
  const digits = z.pipe(z.string().check(z.regex(/^\d+$/)), z.transform(Number));
  return {
    type: z.pipe(digits, z.int().check(z.gte(min), z.lte(max))),
    expects: `a whole number from ${min} to ${max}`,
  };
}

function setting<T>(kind: Kind<T>, fallback: string, meaning: string): Setting<T> {
  return { ...kind, fallback, meaning };
}

const flag: Kind<boolean> = { type: z.stringbool(), expects: 'true or false' };
const flagOrAuto: Kind<boolean | 'auto'> = {
  type: z.union([flag.type, oneOf('auto').type]),
  expects: 'true, false or auto',
};
const text: Kind<string> = { type: z.string(), expects: 'text' };
const address = matching(/^$|^[\w.:[\]-]+:\d{1,5}$/, 'host:port');
const url = matching(/^$|^https?:\/\/\S+$/, 'an http or https URL');
const urls = matching(
  /^$|^https?:\/\/[^\s,]+(,https?:\/\/[^\s,]+)*$/,
  'an http or https URL, or several separated by commas',
);
const addresses: Kind<string[]> = {
  type: z.pipe(
    z.string().check(z.regex(/^([\w.:[\]-]+:\d{1,5}([\s,;]+|$))*$/)),
    z.transform((list) => list.split(/[\s,;]+/).filter(Boolean)),
  ),
  expects: 'host:port, or several separated by commas',
};

/** Every setting, less its `mrbridge.` prefix. */
export const SCHEMA = {
  shuffle: setting(oneOf('auto', 'push', 'pull', 'stock'), 'auto', 'The path that map output takes'),
  balance: setting(flag, 'false', 'Even out the reducers; changes which part a key lands in'),
  group: setting(
    oneOf('auto', 'always', 'never'),
    'auto',
    'Run several splits or partitions in one task; always, even where the cluster has room for more tasks',
  ),
  'master.input.mb': setting(
    whole(0, 2 ** 30),
    '1024',
    'On YARN, a streaming job with less input may run tasks in its ApplicationMaster',
  ),
  'java.split.min.mb': setting(
    whole(0, 2 ** 20),
    '2',
    "Auto leaves a driver's Java job to Hadoop's shuffle if its splits average less",
  ),
  compress: setting(oneOf('auto', 'always', 'never'), 'auto', 'Compress segments; auto does so where they shrink well'),
  encrypt: setting(flag, 'true', 'Encrypt map output; false holds only where neither the site nor the job asks for it'),
  'map.buffer.mb': setting(whole(1, 512), '64', 'Memory in which a map agent collects and sorts one spill'),
  'reduce.buffer.mb': setting(whole(1, 1024), '128', 'Memory for segments in a reduce agent, before it uses the disk'),
  'record.max.mb': setting(whole(1, 1024), '128', 'The largest map output record'),
  'push.segment.max.mb': setting(whole(0, 1024), '64', 'Auto pulls segments larger than this'),
  'push.replicated.segment.max.mb': setting(whole(0, 1024), '1', 'The same, where Kafka keeps several copies'),
  'push.budget.mb': setting(
    whole(0, 2 ** 30),
    '4096',
    'Bytes that one job may put in Kafka before auto pulls the rest',
  ),
  'keep.failed.minutes': setting(
    whole(0, 10_080),
    '60',
    "How long a failed or killed job's map output is kept for a rerun",
  ),
  'keep.succeeded.minutes': setting(whole(0, 10_080), '0', 'The same for a job that succeeded'),
  'keep.budget.mb': setting(
    whole(0, 2 ** 30),
    '10240',
    'Map output that one user may have kept; the oldest goes first',
  ),
  'retry.timeout.seconds': setting(whole(1, 3600), '75', 'How long a job waits for Kafka or HDFS to come back'),
  node: setting(text, 'node', 'The Node executable on the workers'),
  'node.ship': setting(
    flagOrAuto,
    'false',
    "Run the client's Node on the workers; auto, only on those without their own",
  ),
  'kafka.brokers': setting(addresses, '', 'The brokers to start from'),
  'kafka.topic': setting(matching(/^[\w.-]{0,249}$/, 'a topic name'), '', 'An existing topic to use, not one per job'),
  'kafka.retention.hours': setting(whole(1, 8760), '168', "How long Kafka keeps a job's topic that nobody removed"),
  'kafka.replicas': setting(whole(0, 16), '0', 'Copies of each topic that mrbridge creates; 0 is up to three'),
  'kafka.tls': setting(flag, 'false', 'Connect to Kafka over TLS'),
  'kafka.tls.ca': setting(text, '', "A PEM file of authorities to trust in place of the system's"),
  'kafka.tls.cert': setting(text, '', 'A PEM file with the certificate to show a broker that asks for one'),
  'kafka.tls.key': setting(text, '', 'A PEM file with its private key, not encrypted'),
  'kafka.sasl.mechanism': setting(
    oneOf('none', 'plain', 'scram-sha-256', 'scram-sha-512', 'gssapi'),
    'none',
    'How to log in; gssapi is Kerberos',
  ),
  'kafka.sasl.service': setting(
    matching(/^[\w.-]+$/, 'letters, digits and ._-'),
    'kafka',
    "The first part of the brokers' Kerberos principal",
  ),
  'kafka.sasl.username': setting(text, '', 'The Kafka user'),
  'kafka.sasl.password': setting(text, '', 'Its password; never accepted with -D'),
  'hdfs.url': setting(urls, '', "The NameNodes' WebHDFS addresses"),
  'hdfs.uri': setting(
    matching(/^$|^hdfs:\/\/[^\s/]+$/, 'hdfs://NAME or hdfs://HOST:PORT'),
    '',
    'The same HDFS as Hadoop names it; without one, the default file system',
  ),
  'hdfs.directory': setting(
    matching(
      /^(\/(\.?[\w-][\w.-]*|\{user\}))+\/?$/,
      'an absolute path of letters, digits and ._-, in which one folder may be {user}',
    ),
    '/tmp/mrbridge',
    'Where in that HDFS pulled segments are kept while their job runs',
  ),
  'cluster.id': setting(matching(/^[\w-]{0,64}$/, 'letters, digits, _ and -'), '', "Names this cluster's topics"),
  'hadoop.version': setting(text, '', 'The Hadoop version of the cluster'),
  'hadoop.conf': setting(text, '', 'The Hadoop configuration directory'),
  'hadoop.command': setting(text, '', "The site's `hadoop`; without one, Maven fetches that version"),
  'hadoop.streaming.jar': setting(text, '', "The site's Streaming jar, if it is not found near that command"),
  'hadoop.kerberos': setting(flag, 'false', 'Whether the cluster uses Kerberos'),
  'hadoop.tls.ca': setting(text, '', "A PEM file of further authorities to trust for Hadoop's web servers"),
  jobtracker: setting(address, '', "The JobTracker's IPC address"),
  'resourcemanager.url': setting(urls, '', "The ResourceManagers' web addresses, on YARN"),
  'history.url': setting(url, '', "The history server's web address, on YARN"),
  'daemon.address': setting(address, '127.0.0.1:8470', 'Where the daemon serves its dashboard and API'),
  'daemon.hosts': setting(text, '', 'Other names by which the daemon may be reached, separated by commas'),
  'daemon.token': setting(
    matching(/^[!-~]*$/, 'ASCII with no spaces'),
    '',
    "The operator's token, in place of one that the daemon makes; never accepted with -D",
  ),
  'daemon.principal': setting(
    text,
    '',
    "The daemon's Kerberos principal, which a client lets renew its job's Kafka token",
  ),
  'daemon.keytab': setting(text, '', 'Its keytab'),
  'plugin.address': setting(address, '127.0.0.1:8471', 'Where the daemon listens for the scheduler plugin'),
  'relay.address': setting(address, '127.0.0.1:8472', 'Where a relay listens for its TaskTracker'),
  'journal.days': setting(whole(1, 3650), '30', 'How long the journal keeps an ended job'),
};

export type SettingName = keyof typeof SCHEMA;
export type Settings = { [Name in SettingName]: z.output<(typeof SCHEMA)[Name]['type']> } & {
  /** Where they were read from, and where the keys lie. */
  home: string;
};
export type SettingValues = Partial<Record<SettingName, string>>;

export const PREFIX = 'mrbridge.';
export const SECRETS: readonly string[] = ['kafka.sasl.password', 'daemon.token'] satisfies SettingName[];

export function variableOf(name: string): string {
  return (PREFIX + name).toUpperCase().replaceAll('.', '_');
}
