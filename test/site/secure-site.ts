import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { packagePath } from '../../bridge/base/paths.ts';
import { brokerCommand, KAFKA_JARS, KAFKA_READY, prepareBroker } from '../../bridge/cluster/kafka.ts';
import { findPorts } from '../../bridge/cluster/local/layout.ts';
import { Processes } from '../../bridge/cluster/processes.ts';
import { startService } from '../../bridge/cluster/service.ts';
import { siteXml } from '../../bridge/hadoop/conf/site-xml.ts';
import { findJdk } from '../../bridge/toolchain/jdk.ts';
import { fetchJars } from '../../bridge/toolchain/maven.ts';
import { profileOf } from '../../bridge/toolchain/profiles.ts';
import { filesIn } from '../../tools/files-in.ts';
import { makeCertificate } from '../harness/certificate.ts';
import { archiveFlag, archiveListed, listingFlag } from '../harness/class-archives.ts';
import { QUICK_JVM } from '../harness/jobs.ts';
import { crash } from '../harness/signals.ts';
import { installHadoop, plainPrograms, writeHadoopEnv } from './installation.ts';
import { kerberosListener, makeRealm } from './kerberos.ts';
import { MASTERS, principal, siteFiles } from './properties.ts';

/** With no ticket, Hadoop's client takes itself for the system's user. */
const SYSTEM_USER = userInfo().username;
/** Owner, group and mode. */
const FOLDERS = {
  '/tmp': 'hdfs hadoop 1777',
  '/tmp/logs': 'yarn hadoop 1777',
  '/tests': 'hdfs hadoop 1777',
  '/history': 'mapred hadoop 755',
  '/user/ada': 'ada staff 700',
  '/user/bob': 'bob staff 700',
  [`/user/${SYSTEM_USER}`]: `${SYSTEM_USER} staff 700`,
};

function writeConf(conf: string, files) {
  for (const folder of ['hdfs', 'datanode', 'static']) mkdirSync(join(conf, 'webapps', folder), { recursive: true });
  for (const [name, properties] of Object.entries(files)) writeFileSync(join(conf, name), siteXml(properties));
  cpSync(packagePath('hadoop-conf', 'yarn', 'capacity-scheduler.xml'), join(conf, 'capacity-scheduler.xml'));
  const log = [
    'rootLogger=INFO,out',
    'appender.out=org.apache.log4j.ConsoleAppender',
    'appender.out.target=System.err',
  ];
  log.push(
    'appender.out.layout=org.apache.log4j.PatternLayout',
    'appender.out.layout.ConversionPattern=%d %p %c{2}: %m%n',
  );
  writeFileSync(join(conf, 'log4j.properties'), log.map((line) => `log4j.${line}\n`).join(''));
}

/** With the history server, what a worker needs in place of the native library, and a ResourceManager that rests. */
async function installServers(root: string, version: string) {
  const artifacts = [`org.apache.hadoop:hadoop-mapreduce-client-hs:${version}`];
  const history = await fetchJars(
    { name: `history-${version}`, artifacts, unwantedJars: [], alone: true },
    console.log,
  );
  const command = await installHadoop(root, version, history);
  const sources = filesIn(packagePath('test', 'site', 'servers'), '.java');
  const args = ['-J-XX:TieredStopAtLevel=1', '-proc:none', '-cp', 'share/hadoop/lib/*', '-d', 'servers', ...sources];
  await execa(join(findJdk().home, 'bin', 'javac'), args, { cwd: root });
  return command;
}

/** Starts a company's cluster in `root`, with a Kafka that takes only Kerberos. Whoever calls this stops `new Processes(root)` afterwards. */
export async function startSecureSite(root: string, version: string) {
  const jdk = findJdk();
  const services = ['hdfs', 'yarn', 'mapred', 'HTTP', 'kafka', 'mrbridge'].map(principal);
  const [command, kafkaJars] = await Promise.all([
    installServers(root, version),
    fetchJars(KAFKA_JARS, console.log),
    makeCertificate(root),
  ]);
  // Only now, or another cluster could take them meanwhile.
  let port = await findPorts(undefined);
  const nextPort = () => port++;
  const realm = await makeRealm(join(root, 'kerberos'), nextPort(), [...services, 'ada', 'bob', SYSTEM_USER]);
  const conf = join(root, 'etc', 'hadoop');
  const [jars, classes, servers] = [`${root}/share/hadoop/lib/*`, join(root, 'classes'), join(root, 'servers')];
  mkdirSync(classes);
  const quick = [QUICK_JVM, listingFlag(classes, '%p'), archiveFlag(classes), '-Xlog:disable'];
  const files = siteFiles(root, realm.keytab, nextPort);
  for (const name of ['yarn.app.mapreduce.am.command-opts', 'mapreduce.map.java.opts', 'mapreduce.reduce.java.opts'])
    files['mapred-site.xml'][name] = `-Xmx256m ${quick.join(' ')} -cp ${jars}:$CLASSPATH`;
  writeConf(conf, files);
  const flags = [
    ...profileOf(version).jvmFlags,
    '-Djava.net.preferIPv4Stack=true',
    `-Djava.security.krb5.conf=${realm.config}`,
  ];
  writeHadoopEnv(conf, [...flags, ...quick], jars);
  const programs = plainPrograms(join(root, 'programs'));

  const processes = new Processes(root);
  const env = {
    PATH: programs,
    LANG: 'C.UTF-8',
    JAVA_HOME: jdk.home,
    HADOOP_CONF_DIR: conf,
    JDK_JAVA_OPTIONS: flags.join(' '),
  };
  const java = (mainClass: string, args: string[], first: string[] = []) => [
    ...[jdk.java, '-Xmx512m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1'],
    ...['-cp', [...first, conf, jars].join(':'), `org.apache.hadoop.${mainClass}`, ...args],
  ];
  const start = (name: string, ready: RegExp, command: string[]) =>
    startService(processes, { name, command, environment: env, ready });
  const tickets = {};
  const run = async (user: string, [program, ...args]: string[]) => {
    tickets[user] ??= realm.kinit(principal(user));
    return execa(program, args, {
      env: { ...env, ...(await tickets[user]), KRB5_CONFIG: realm.config },
      extendEnv: false,
    });
  };
  const nameNode = (id: string, ...more: string[]) =>
    java('hdfs.server.namenode.NameNode', [
      `-Ddfs.ha.namenode.id=${id}`,
      `-Ddfs.namenode.name.dir=file://${root}/name-${id}`,
      ...more,
    ]);
  const activate = {
    namenode: (id: string) => run('hdfs', java('hdfs.tools.DFSHAAdmin', ['-transitionToActive', '--forceactive', id])),
    resourcemanager: (id: string) =>
      run('yarn', java('yarn.client.cli.RMAdminCLI', ['-transitionToActive', '--forceactive', id])),
  };
  let active = MASTERS[0];
  /** WebHDFS, as the superuser. */
  const askHdfs = (method: string, path: string, ...operations: string[]) => {
    const url = `https://${files['hdfs-site.xml'][`dfs.namenode.https-address.site.${active}`]}/webhdfs/v1${path}?op=`;
    const login = ['--negotiate', '--user', ':', '--cacert', join(root, 'ca.pem'), '--noproxy', '*'];
    const urls = operations.map((each) => url + each);
    return run('hdfs', ['curl', '-sSf', '--fail-early', '-X', method, ...login, ...urls]);
  };
  const administer = (path: string, ...operations: string[]) => askHdfs('PUT', path, ...operations);

  const startHdfs = async () => {
    await run('hdfs', nameNode(MASTERS[0], '-format'));
    cpSync(`${root}/name-${MASTERS[0]}`, `${root}/name-${MASTERS[1]}`, { recursive: true });
    await Promise.all([
      ...MASTERS.map((id) => start(`namenode-${id}`, /Processing first storage report/, nameNode(id))),
      start('datanode', /Successfully sent block report/, java('hdfs.server.datanode.DataNode', [])),
    ]);
    await activate.namenode(active);
    for (const [path, access] of Object.entries(FOLDERS)) {
      const [owner, group, mode] = access.split(' ');
      await administer(path, 'MKDIRS', `SETOWNER&owner=${owner}&group=${group}`, `SETPERMISSION&permission=${mode}`);
    }
  };
  const startManagers = async () => {
    // Its web proxy reads the site files again, and cannot tell by the host which of the two it is.
    const manager = (id: string) => {
      const own = join(root, 'etc', id);
      writeConf(own, { 'yarn-site.xml': { ...files['yarn-site.xml'], 'yarn.resourcemanager.ha.id': id } });
      return java('yarn.server.resourcemanager.IdleResourceManager', [], [own, servers]);
    };
    await Promise.all(
      MASTERS.map((id) => start(`resourcemanager-${id}`, /IPC Server listener on \d+: starting/, manager(id))),
    );
    await activate.resourcemanager(active);
  };
  const [brokerPort, controller] = [nextPort(), `127.0.0.1:${nextPort()}`];
  const broker = {
    folder: join(root, 'kafka'),
    clusterId: 'site',
    id: 1,
    address: `localhost:${brokerPort}`,
    controllers: [controller],
    properties: {
      listeners: `SASL_PLAINTEXT://localhost:${brokerPort},CONTROLLER://${controller}`,
      'inter.broker.listener.name': 'SASL_PLAINTEXT',
      'listener.security.protocol.map': 'SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT',
      ...kerberosListener('SASL_PLAINTEXT', realm.keytab, ['GSSAPI', 'SCRAM-SHA-512']),
      'delegation.token.secret.key': 'test-only',
      'log.segment.delete.delay.ms': 600_000,
    },
  };
  const startKafka = async () => {
    await prepareBroker(broker, jdk, kafkaJars);
    await start('kafka', KAFKA_READY, brokerCommand(broker, jdk, kafkaJars, 512));
  };
  await startService(processes, realm.service);
  await Promise.all([startHdfs(), startManagers(), startKafka()]);
  await Promise.all([
    start('nodemanager', /Registered with ResourceManager/, java('yarn.server.nodemanager.NodeManager', [], [servers])),
    start('history', /Instantiated HistoryClientService/, java('mapreduce.v2.hs.JobHistoryServer', [])),
  ]);

  let archived: Promise<void> | undefined;
  return {
    /** Once. Clients and containers then start sooner, with the classes that those before them have loaded. */
    archiveClasses: () => (archived ??= archiveListed(classes, jars, jdk)),
    realm,
    administer,
    /** The standby hears of it only while it takes over, since it reads no segment of the edit log that is still open. */
    newToken: async () => JSON.parse((await askHdfs('GET', '/', 'GETDELEGATIONTOKEN')).stdout).Token.urlString,
    /** The variables of a login by delegation tokens alone. */
    async loginByTokens() {
      const file = join(root, 'tokens');
      const source = packagePath('test', 'site', 'FetchTokens.java');
      const classPath = `${conf}:${jars}`;
      const env = await realm.kinit(SYSTEM_USER);
      await execa(jdk.java, [...flags, '-XX:TieredStopAtLevel=1', '-cp', classPath, source, file], { env });
      return { HADOOP_TOKEN_FILE_LOCATION: file, KRB5CCNAME: 'FILE:/nonexistent' };
    },
    conf,
    files,
    kafka: broker,
    daemonAddress: `127.0.0.1:${nextPort()}`,
    /** A gateway's: no Node, Maven or compiler, and nothing that names the configuration. */
    path: `${dirname(command)}:${programs}`,
    /** The active NameNode and ResourceManager die, and the others take over. */
    async failOver() {
      for (const master of Object.keys(activate)) crash({ home: root }, `${master}-${active}`);
      active = MASTERS[1];
      await Promise.all(Object.values(activate).map((each) => each(active)));
    },
  };
}
