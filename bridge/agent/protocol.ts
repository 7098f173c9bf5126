import * as z from 'zod/mini';
import { flag, fraction, group, number, optionalText, text } from '../base/form.ts';

// What the Java adapter and its agent say to each other; AgentProtocol.java is the other side. Both ship with the job,
// so their versions always agree.

export const Kind = {
  /** Adapter: the task and its configuration. After a map's COMMIT is answered, the next task's may follow. */
  START: 1,
  /** Adapter: map output. Agent: input for a combiner or reducer. */
  DATA: 2,
  END: 3,
  /** Adapter: the split was read whole and the program succeeded; publish the tag. */
  COMMIT: 4,
  /** Adapter: combiner output. */
  COMBINED: 5,
  COMBINED_END: 6,
  /** Adapter: Hadoop gave up on this map. */
  GAVE_UP: 7,
  /** Agent: there is room for one more DATA. */
  CREDIT: 8,
  /** Agent: it is working or waiting, so the task is not hung. */
  PROGRESS: 9,
  /** Agent: run the combiner on the DATA that follows. */
  COMBINE: 10,
  /** Agent: the answer to START, END or COMMIT. */
  REPLY: 11,
  /** Agent: why it cannot go on. */
  FAILED: 12,
} as const;

export const AGENT = {
  start: z.object({
    ...{ assignment: text, password: optionalText, conf: group(text), attempt: text, number, maps: number },
    ...{ host: text, startedAt: number, scratch: text, isMap: flag, rerun: flag, combines: flag },
    /** Whether keys and values are Text. */
    text: flag,
    /** Which streams are plain lines: the mapper's output, a combiner's or reducer's input, the combiner's output. */
    ...{ mapsLines: flag, feedsLines: flag, combinesLines: flag },
  }),
  commit: z.object({ counters: text }),
  gaveUp: z.object({ map: number }),
  progress: z.object({ fetched: z.optional(fraction), reduced: z.optional(fraction) }),
  /** The reply to the START of a rerun: the attempt whose tag stands, if there is one. */
  earlier: z.object({ winner: optionalText, counters: optionalText }),
  /** The reply to END: values for Hadoop's task counters. */
  counts: z.object({ counter: group(number) }),
  failed: z.object({ message: text }),
};

export type AgentMessage<Name extends keyof typeof AGENT> = z.output<(typeof AGENT)[Name]>;
