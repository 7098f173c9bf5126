// Java's stack traces, as Hadoop passes them on.

/** The frames of Java, of mrbridge, and of the parts of Hadoop that run any job. */
const RUNTIME =
  /^(javax?|jdk|sun|com\.sun|org\.mrbridge|org\.apache\.hadoop\.(conf|fs|hdfs|io|ipc|mapred|mapreduce|net|security|streaming|util|yarn))\./;
/** Pig, Hive, Mahout, Avro, Guava and their like. */
const LIBRARY = /^(com\.google|org\.apache(?!\.hadoop\.examples))\./;
const MOST_LINES = 12;
const LINE_LENGTH = 500;
/** Frames, a container's processes, and what YARN and Streaming say of every failure. */
const NOISE =
  /^(at \S+\(.*\)$|\.\.\. \d+ more|\|- |Dump of the process-tree|Container id: |Exit code: |Last \d+ bytes of |Container (killed|exited) |Exception from container-launch|(NOTE: )?Picked up |log4j:WARN|SLF4J:|log:null$|R\/W\/S=|minRecWrittenToEnableSkip_|(HOST|USER|HADOOP_USER)=|last (Hadoop input|tool output): |Date: |NA$)/;

export interface Thrown {
  /** Without its package. */
  exception: string;
  /** Such as `Price.java, line 12`. */
  place: string;
  /** With its class and package. */
  method: string;
  isOwn: boolean;
}

/** The deepest exception that came through the job's own code or, failing that, through a framework's. */
export function thrownIn(details: string): Thrown | undefined {
  const all = details
    .split(/^Caused by: /m)
    .reverse()
    .flatMap((trace) => {
      const exception = /(?:\w+\.)+([\w$]+(?:Exception|Error)\b.*)/.exec(trace)?.[1];
      const frames = [...trace.matchAll(/^\s+at (?:\S+\/)?(\S+)\((\w+\.\w+):(\d+)\)/gm)];
      return frames.flatMap(([, method, file, line]) =>
        exception && !RUNTIME.test(method)
          ? { exception, method, place: `${file}, line ${line}`, isOwn: !LIBRARY.test(method) }
          : [],
      );
    });
  return all.find(({ isOwn }) => isOwn) ?? all.at(0);
}

/** A statement without the names of its exceptions, or the bridge's mark. */
export function messageIn(statement: string): string {
  return statement.replace(/^([\w$]+(Exception|Error)(\(\S+\))?: |mrbridge \[.*?\] )+/, '');
}

/** What an account says, once each and with no frames. */
export function statementsIn(details: string): string[] {
  const lines = details.split('\n').map((line) =>
    line
      .trim()
      .replace(/^(Failing this attempt\.\s*Diagnostics: )?\[\d{4}-[\d :.-]+\]/, '')
      .replace(/^(Error: |Caused by: |([a-z]\w*\.)+[\w$]+(Exception|Error): (?=([a-z]\w*\.)+[A-Z]))+/, '')
      .replace(/^([a-z]\w*\.)+(?=[A-Z])/, ''),
  );
  // A wrapper repeats the message of its cause.
  const once = new Map(lines.filter((line) => line !== '' && !NOISE.test(line)).map((line) => [messageIn(line), line]));
  const said = [...once.values()];
  const shown = said.length > MOST_LINES ? [...said.slice(0, MOST_LINES - 2), '…', ...said.slice(-1)] : said;
  return shown.map((line) => (line.length > LINE_LENGTH ? `${line.slice(0, LINE_LENGTH)}…` : line));
}
