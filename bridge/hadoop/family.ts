import type { JobConf } from './conf/job-conf.ts';
import type { Lookup, SiteAddresses } from './conf/site-addresses.ts';
import type { ContainerRequest, Master, MasterOptions } from './master.ts';

/** What a task may use, its JVM and every child process included, in bytes. Absent where nothing enforces it. */
export interface MemoryLimits {
  physical?: number;
  virtual?: number;
}

/** A task with more memory, and the same heap. */
export interface Enlargement {
  properties: Record<string, string>;
  limits: MemoryLimits;
  container: ContainerRequest;
}

/** `chosen` are the properties that the job or the site has set, and so has the say in. */
export interface ApplicationMaster {
  /** For its JVM. */
  flags: string[];
  /** What spares it and its tasks their waits. */
  swaps(conf: JobConf, chosen: string[]): Record<string, string | number | boolean>;
  /** Whether a streaming task would have there all that its container gives it. */
  canRunTasks(conf: JobConf, chosen: string[]): boolean;
  containerOf(conf: JobConf, stage: 'map' | 'reduce'): ContainerRequest;
}

export type FamilyObstacle = { code: 'OTHER_FRAMEWORK'; framework: string };

/** All in which the two families of Hadoop differ. Other code asks for what it needs, never which family it has. */
export interface Family {
  /** Its folder in `hadoop-conf` and in `bridge/java`. */
  folder: string;
  /** The setting that holds its master's address. */
  masterSetting: 'jobtracker' | 'resourcemanager.url';
  /** Whether it has the protocol and the scheduler that relays and the plugin need. */
  hasControlPlane: boolean;
  /** Whether its workers signal tasks in a way that needs the kill guard. */
  needsKillGuard: boolean;
  /** Whether it reads the property and class names that came with Hadoop 2. */
  knowsNewNames: boolean;
  /** Whether it drops shipped files with a space in their name, and moves jars, zips and classes into folders. */
  sortsShippedFiles: boolean;
  /**
   * Whether its client can be believed when it says that a job succeeded. On YARN, with the ApplicationMaster gone
   * and no history server, it says so of every job whose application has finished.
   */
  clientKnowsOutcome: boolean;
  /** Whether its text reader leaves out a byte order mark at the start of a file. */
  dropsByteOrderMark: boolean;
  /** Whether counters that a combiner reports reach the job. */
  keepsCombinerCounters: boolean;
  /** For a directory that all users write to. Before Hadoop 2 HDFS has no sticky bit. */
  sharedDirectoryMode: string;
  /** The property that is `local` for a job that runs in its client. */
  localModeProperty: string;
  /** Absent where a bridge job does not tune that. */
  jvmReuseProperty?: string;
  packetSizeProperty?: string;
  /** What makes the submitter's JVM, and a bridge task's, start sooner. */
  clientJvmFlags: string[];
  taskJvmFlags: string[];
  /** Absent where a job has no master of its own. */
  applicationMaster?: ApplicationMaster;
  /** The main class of its `fs` command. */
  fileShell: string;
  memoryLimits(conf: JobConf, stage: 'map' | 'reduce'): MemoryLimits;
  /** The property that sets those limits. Undefined where the job has none. */
  memoryProperty(conf: JobConf, stage: 'map' | 'reduce'): string | undefined;
  /** The workers' property that lists the folders for tasks' own files. */
  localFoldersProperty: string;
  /** Undefined if it is left to the JVM. */
  heapBytes(conf: JobConf, stage: 'map' | 'reduce'): number | undefined;
  /** Undefined where a task's size is not the bridge's to change. */
  enlarge(conf: JobConf, stage: 'map' | 'reduce', more: Required<MemoryLimits>): Enlargement | undefined;
  /** Why the adapter could not run in this job's tasks, if there is a reason that only this family has. */
  obstacleIn(conf: JobConf): FamilyObstacle | undefined;
  /** Whether the job's classes, perhaps Streaming's too, have a loader that the adapter cannot link to. */
  isolatesClasses(conf: JobConf): boolean;
  /** Undefined if the site files name no cluster of this family. `version` decides defaults, and may be empty. */
  addressesIn(get: Lookup, nameNode: string, version: string): SiteAddresses | undefined;
  /** The IPC addresses to which a client with these properties would submit a job. */
  mastersIn(get: Lookup): string[];
  connect(master: string, user: string, options?: MasterOptions): Master;
}
