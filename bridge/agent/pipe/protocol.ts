import * as z from 'zod/mini';
import { flag, fraction, group, number, optionalText, text } from '../../base/form.ts';

// What the Java adapter and its agent say to each other; AgentProtocol.java is the other side. Both ship with the job,
// so their versions always agree.

export const Kind = {
  /** Adapter: the task and its configuration. After a map's COMMIT is answered, the next task's may follow. */
  START: 1,
  /** Adapter: map output. Agent: input for a combiner or reducer. */
  DATA: 2,
  END: 3,
  /** Adapter: all input was read and the program succeeded. A map publishes its tag; a reducer gives its account. */
  COMMIT: 4,
  /** Adapter: a combiner's output, or a merge's. */
  COMBINED: 5,
  COMBINED_END: 6,
  /** Adapter: the answer to ASK. */
  EVENTS: 7,
  /** Agent: there is room for one more DATA. */
  CREDIT: 8,
  /** Agent: it is working or waiting, so the task is not hung. */
  PROGRESS: 9,
  /** Agent: run the combiner on the DATA that follows. */
  COMBINE: 10,
  /** Agent: the answer to START, END, PREPARE, COMMIT or ABANDON. */
  REPLY: 11,
  /** Agent: why it cannot go on. */
  FAILED: 12,
  /** Agent: report these fetch failures, and say what has become of the maps since the last time. */
  ASK: 13,
  /** Adapter: store a map's indexes. Its side files are then committed, and COMMIT follows. */
  PREPARE: 14,
  /** Adapter: the mapper has failed. The agent only counts what it wrote. */
  ABANDON: 15,
  /** Adapter: the DATA since the last SPILL is in the job's own order, and the next starts afresh. The first names that order. */
  SPILL: 16,
  /** Adapter: send the next DATA, or the END, of the run with this number, an int32. */
  MORE: 17,
  /** Agent: merge so many runs. The result comes back as COMBINED, unless it is the reducer's input. */
  MERGE: 18,
} as const;

export const AGENT = {
  start: z.object({
    agentConfig: text,
    secrets: optionalText,
    conf: group(text),
    attempt: text,
    /** A map's, or that of the partition that a reducer is to read now. */
    number,
    maps: number,
    host: text,
    startedAt: number,
    scratch: text,
    isMap: flag,
    retry: flag,
    combines: flag,
    /** In a rerun, for a map that knows its splits beforehand: as in `commit`. */
    split: group(text),
    /** The way to the task's own HDFS client, on a cluster with Kerberos. */
    fileServer: optionalText,
    /** A KeyForm, for a job whose own classes Hadoop runs. They count their own records. */
    keys: optionalText,
    /** A reducer's comparator, if it is not the one that the key's class comes with. */
    order: optionalText,
    /** Whether keys and values are Text. */
    text: flag,
    /** Which streams are plain lines: the mapper's output, a combiner's or reducer's input, the combiner's output. */
    mapsLines: flag,
    feedsLines: flag,
    combinesLines: flag,
  }),
  /** By number, each split that the map has read: PATH:START+LENGTH, or empty for one that is no range of a file. */
  commit: z.object({ counters: text, split: group(text) }),
  /** Hadoop's completion events: the last status of each map attempt that has a new one. */
  events: z.object({ status: group(text) }),
  /** Attempts, separated by spaces. */
  ask: z.object({ failedFetches: text }),
  /** The reply to a reducer's COMMIT: its Account, and values for Hadoop's task counters. */
  account: z.object({ received: text, tagged: text, counter: group(number) }),
  /** `given` is how many records have been sent for the reducer. */
  progress: z.object({ fetched: z.optional(fraction), reduced: z.optional(fraction), given: optionalText }),
  /** The reply to a map's COMMIT, and to the START of a retry or in a rerun: whose output counts, if another's does. */
  earlier: z.object({ winner: optionalText, counters: optionalText }),
  /** The reply to a map's END or ABANDON: values for Hadoop's task counters. */
  counts: z.object({ counter: group(number) }),
  merge: z.object({ runs: number }),
  /** With a merge's COMBINED_END. */
  merged: z.object({ records: number }),
  failed: z.object({ message: text }),
};

export type AgentMessage<Name extends keyof typeof AGENT> = z.output<(typeof AGENT)[Name]>;
