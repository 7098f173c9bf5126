import { MIB } from '../../base/units.ts';
import { ANY_HOST, addressOf, hostOf } from '../conf/site-addresses.ts';
import { namedHeapBytes } from '../conf/task-jvm.ts';
import type { Family } from '../family.ts';
import { connectJobTracker } from './job-tracker.ts';

const NAME_NODE_WEB_PORT = 50_070;
const XML_PARSER = '-Djavax.xml.parsers.DocumentBuilderFactory=org.mrbridge.StartUpXml';

/** Hadoop 0.20 and 1.x: a JobTracker and TaskTrackers. */
export const CLASSIC: Family = {
  folder: 'classic',
  masterSetting: 'jobtracker',
  hasControlPlane: true,
  needsKillGuard: true,
  knowsNewNames: false,
  sortsShippedFiles: true,
  clientKnowsOutcome: true,
  dropsByteOrderMark: false,
  keepsCombinerCounters: false,
  sharedDirectoryMode: '777',
  localModeProperty: 'mapred.job.tracker',
  jvmReuseProperty: 'mapred.job.reuse.jvm.num.tasks',
  packetSizeProperty: 'dfs.write.packet.size',
  clientJvmFlags: [XML_PARSER],
  taskJvmFlags: [XML_PARSER, '-Djavax.xml.transform.TransformerFactory=org.mrbridge.TaskStart'],
  fileShell: 'org.mrbridge.FileShell',
  connect: connectJobTracker,
  memoryLimits(conf, stage) {
    const [physical, virtual] = ['memory.physical.mb', 'memory.mb'].map((name) =>
      conf.int(`mapred.job.${stage}.${name}`, 0),
    );
    return { physical: physical > 0 ? physical * MIB : undefined, virtual: virtual > 0 ? virtual * MIB : undefined };
  },
  memoryProperty: (conf, stage) =>
    ['memory.physical.mb', 'memory.mb']
      .map((name) => `mapred.job.${stage}.${name}`)
      .find((name) => conf.int(name, 0) > 0),
  localFoldersProperty: 'mapred.local.dir',
  heapBytes: namedHeapBytes,
  // A larger task would take more slots, or be refused by a limit that only the JobTracker knows.
  enlarge: () => undefined,
  obstacleIn: () => undefined,
  isolatesClasses: () => false,
  mastersIn: (get) => [addressOf(get('mapred.job.tracker') ?? 'local', 0)],
  addressesIn(get, nameNode) {
    const jobTracker = get('mapred.job.tracker') ?? 'local';
    if (!/:\d+\/?$/.test(jobTracker)) return undefined;
    return {
      nameNodeWeb: `http://${addressOf(get('dfs.http.address') ?? ANY_HOST, NAME_NODE_WEB_PORT, hostOf(nameNode))}`,
      master: addressOf(jobTracker, 0),
      scheduler: get('mapred.jobtracker.taskScheduler'),
    };
  },
};
