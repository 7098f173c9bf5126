import * as z from 'zod/mini';
import { flag, fraction, group, nested, number, optionalText, text } from '../../base/form.ts';

const event = z.object({ attempt: text, status: text, web: optionalText, ms: number });
const end = z.optional(z.enum(['succeeded', 'failed', 'killed']));
const input = z.object({ bytes: number, hosts: text, name: optionalText });
const counter = z.object({ group: text, name: text, value: text });

/** What Node and a Hadoop client's JVM say to each other, one form a line. ClientProtocol.java is the other side. */
export const CLIENT = {
  /** What Hadoop printed on stdout, in base64. */
  printed: z.object({ bytes: text }),
  failure: z.object({ error: text, trace: text, exit: number }),
  /** The job as Streaming has parsed it, with its -file arguments. `missingApi` is what this Hadoop lacks. */
  parsed: z.object({
    output: optionalText,
    missingApi: optionalText,
    file: group(text),
    conf: group(text),
    /** From a driver: who submits the job, and whether its committer is Hadoop's own. */
    user: optionalText,
    plainCommit: flag,
    /** Of its splits, or -1 before they are known. */
    inputBytes: number,
    /** Whether it is small enough for the uber mode that it has turned on. */
    uber: flag,
    /** The properties that the client's files mark final, with spaces. */
    finals: optionalText,
  }),
  /**
   * From Node. `handOver` leaves the whole job to Hadoop's own client. `plannedFrom` are names, with spaces. `adapter`
   * and `node` are files to ship. Without `needsNode`, the workers' own Node may do.
   */
  instructions: z.object({
    handOver: flag,
    adapter: optionalText,
    secrets: optionalText,
    node: optionalText,
    needsNode: flag,
    /** The HDFS that its tasks pull through, and so need a token for. */
    hdfs: optionalText,
    /** Whether `staged` is to give each split's name. */
    namesSplits: flag,
    /** Whether the adapter's jar is only for the ApplicationMaster. */
    masterOnly: flag,
    plannedFrom: text,
    swap: group(text),
  }),
  /** A split: its hosts with spaces, and a line PATH:START+LENGTH for each of its pieces. */
  input,
  /**
   * A job that is to have the adapter, with its splits in order. The slots are a JobTracker's, or 0. On YARN, `chosen`
   * are the properties that the job or the site has set, with spaces.
   */
  staged: z.object({
    input: group(nested(input)),
    mapSlots: number,
    reduceSlots: number,
    sitesTasksPerJvm: number,
    chosen: text,
  }),
  /** From Node: one of groups.ts, with spaces in its lists. */
  task: z.object({ members: text, hosts: text, poolStart: number, poolSize: number }),
  /** From Node, in answer to `staged`: each `task` of a grouped stage, more swaps, and the ApplicationMaster's flags. */
  layout: z.object({ map: group(text), reducer: group(text), swap: group(text), masterFlags: optionalText }),
  submitted: z.object({ job: text, name: text, url: optionalText, maps: number, madeOutput: flag }),
  /** From Node. Those about files may also come before the instructions. Any may be answered by a failure. */
  question: z.object({
    ask: z.enum([
      // These are answered by the message that they name.
      ...(['status', 'listed', 'reducers', 'events', 'attempts', 'diagnostics', 'counters', 'queue', 'kill'] as const),
      ...(['files', 'split', 'fetch', 'discard'] as const),
      // The rest are for Helper.java, which gives an `answer`.
      // Hadoop's version and Java's; what a `job` or the `plugin` would miss; the certificates that the site trusts.
      ...(['build', 'missingApi', 'authorities'] as const),
      // Who has logged in, and how; a SPNEGO token for a host; the way to its FileServer.
      ...(['identity', 'negotiate', 'fileServer'] as const),
      // The first step of the GSSAPI exchange number `from`, with SERVICE@HOST; its next, to a challenge.
      ...(['beginSasl', 'respond'] as const),
      // For a JobTracker, whose IPC Node cannot speak under Kerberos.
      ...(['workers', 'system', 'unfinished', 'state', 'submitter', 'started'] as const),
      // When a job's last task ended, which a JobTracker's status of it does not say.
      ...(['ended'] as const),
    ]),
    from: number,
    /** A JVM that has submitted a job needs none. */
    job: optionalText,
    about: optionalText,
    to: optionalText,
  }),
  /** Only with an `about` does a job that has not ended give its reason for failing. */
  status: z.object({
    map: fraction,
    reduce: fraction,
    end,
    reason: optionalText,
  }),
  /** How the job has ended by the master's list of all jobs, which is long but gives no false success. */
  listed: z.object({ end }),
  /** Each reduce task's, with spaces. */
  reducers: z.object({ progress: text }),
  event,
  events: z.object({ event: group(nested(event)) }),
  /** From Helper.java: a job's attempts, ended and running, and events that have only a worker's web address. */
  attempts: z.object({ event: group(nested(event)) }),
  diagnostics: z.object({ text }),
  counter,
  counters: z.object({ counter: group(nested(counter)) }),
  /** The jobs before this one, this job's launched tasks, and the cluster's workers and free slots. */
  queue: z.object({
    ahead: number,
    workers: number,
    launchedMaps: number,
    launchedReduces: number,
    freeMapSlots: number,
    freeReduceSlots: number,
  }),
  kill: z.object({}),
  /** About `input`, `output` or a URI: each file there, as SIZE@TIME, and except in the input each `folder`. */
  files: z.object({ stamp: group(text) }),
  /** About PATH:START+LENGTH: its first `from` records, or all for 0, have been added to the local file `to`. */
  split: z.object({ records: number }),
  /** About a URI: it has been copied `to` a local path. */
  fetch: z.object({}),
  /** The output folder has been removed. */
  discard: z.object({}),
  answer: z.object({ text }),
};

export type ClientMessage<Name extends keyof typeof CLIENT> = z.output<(typeof CLIENT)[Name]>;

export type Question = ClientMessage<'question'>;

export type Answer<Name extends Question['ask']> = Name extends keyof typeof CLIENT ? ClientMessage<Name> : string;

/** Puts a question to a client JVM. */
export type Ask = <Name extends Question['ask']>(
  ask: Name,
  details?: Partial<Question>,
  signal?: AbortSignal,
) => Promise<Answer<Name>>;
