/** A process to start. */
export interface Launch {
  program: string;
  args: string[];
  env: NodeJS.ProcessEnv;
}

/**
 * Says how to run a main class, Hadoop's or ours, as a client of the cluster. `startUpFlags` name classes of ours, and
 * are left out where the JVM could not see those.
 */
export type HadoopClient = (mainClass: string, args: string[], startUpFlags?: string[]) => Launch;

/** Keeps Hook.java out of a JVM that mrbridge drives itself, or that is for another cluster. Users may set it too. */
export const HOOK_OFF = { BRIDGE_HOOK_OFF: 'true' };

/** Makes the serial collector the JVM's own choice. Naming it would clash with a site or a user who names another. */
export const PREFER_SERIAL_COLLECTOR = '-XX:+NeverActAsServerClassMachine';

/** Compiling the many methods that only a JVM's start calls gains nothing. Java 8 knows all of these flags too. */
const PAST_START = [
  '-XX:Tier3InvocationThreshold=1000',
  '-XX:Tier3MinInvocationThreshold=500',
  '-XX:Tier3CompileThreshold=10000',
];
/** A JVM that lives for seconds gains nothing from the optimising compiler. */
export const QUICK_COMPILER = ['-XX:TieredStopAtLevel=1', ...PAST_START];
/** For one that may live long. The optimising compiler waits twenty times as long, and so takes only the inner loops. */
export const LATE_COMPILER = [
  ...PAST_START,
  '-XX:Tier4InvocationThreshold=100000',
  '-XX:Tier4MinInvocationThreshold=12000',
  '-XX:Tier4CompileThreshold=300000',
  '-XX:Tier4BackEdgeThreshold=800000',
];
/** A JVM reserves over a gigabyte of address space for these, which leaves room for an agent under a limit on that. */
export const SMALL_RESERVES = ['-XX:CompressedClassSpaceSize=64m', '-XX:ReservedCodeCacheSize=48m'];
export const SHORT_LIVED_JVM = [...QUICK_COMPILER, PREFER_SERIAL_COLLECTOR, '-XX:-UsePerfData'];
