import * as z from 'zod/mini';
import { fraction, number, optionalText, text } from '../base/form.ts';
import { SchedulerNews } from '../control/messages.ts';

export const PLUGIN_FORMAT = '3';

/** What the scheduler plugin and the daemon say to each other, one form a line. PluginProtocol.java is the other side. */
export const PLUGIN = {
  /** It names the cluster, if the JobTracker has been told it. */
  hello: z.object({ format: text, cluster: optionalText }),
  news: SchedulerNews,
  /** A job as the JobTracker sees it. `shuffleId` is empty for one on stock. */
  job: z.object({
    job: text,
    name: text,
    user: text,
    shuffleId: text,
    maps: number,
    reducers: number,
    failures: number,
    state: z.enum(['running', 'succeeded', 'failed', 'killed']),
    map: fraction,
    reduce: fraction,
    reducing: fraction,
    startedAt: number,
  }),
  /** From the daemon. `sizes` are the bytes for each reduce task, separated by commas. */
  tag: z.object({ job: text, map: number, attempt: text, sizes: text }),
  ack: z.object({ job: text, map: number, attempt: text, sequence: number }),
};

export type JobNews = z.output<typeof PLUGIN.job>;
export type Acknowledgement = z.output<typeof PLUGIN.ack>;
