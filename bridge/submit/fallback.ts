/** The bridge cannot run this job, or has not finished it, for a reason that Hadoop's own shuffle does not have. */
export interface Fallback {
  stockBecause: string;
  /** The number that the site has fixed. Unless the job asks for just that, Hadoop itself can lose records. */
  reducers?: number;
}

/** A setting that has been undone, or accounts that do not add up. No further attempt can cure either. */
const HOPELESS = /mrbridge \[(?:OVERRIDDEN|UNACCOUNTED)\] (.+?)\. Run /;
const FIXED_REDUCERS =
  /(?:sets (?:mapred\.reduce\.tasks|mapreduce\.job\.reduces) to|reducers and Hadoop ran) ([1-9]\d*)/;
/** The workers' Java or Hadoop is not what the client's probe saw. */
const UNLINKED =
  /^(?=.*(?:mrbridge|Bridge(?:Task|Program)|MarkerShuffle|ClassicCommitter)).*?((?:NoSuch(?:Method|Field)|IncompatibleClassChange|AbstractMethod|IllegalAccess|UnsupportedClassVersion)Error[^\n]*)/s;
/** The agent counts against the limit too, so the job may fit without it. */
const OVER_LIMIT = /beyond .*memory.limit/i;
const LOST = /mrbridge \[DATA_LOST\]|Too many fetch.failures/;

/** From Hadoop's account of any failure: why the job should go to Hadoop's shuffle at once, if it should. */
export function fallbackAtOnce(details: string | undefined): Fallback | undefined {
  const unlinked = UNLINKED.exec(details ?? '')?.[1];
  if (unlinked) return { stockBecause: `the workers cannot load the adapter: ${unlinked}` };
  const stockBecause = HOPELESS.exec(details ?? '')?.[1].replace(/^The /, 'the ');
  return stockBecause
    ? { stockBecause, reducers: Number(FIXED_REDUCERS.exec(stockBecause)?.[1]) || undefined }
    : undefined;
}

/** The same, from the account of the failure that ended the job. */
export function fallbackAtEnd(details: string | undefined): Fallback | undefined {
  const lost = LOST.test(details ?? '')
    ? { stockBecause: 'map output was lost, and a task had no attempt left' }
    : undefined;
  const tooLarge = OVER_LIMIT.test(details ?? '')
    ? { stockBecause: 'a task and its agent went over their memory limit' }
    : undefined;
  return fallbackAtOnce(details) ?? lost ?? tooLarge;
}
