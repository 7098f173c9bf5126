/** The bridge cannot run this job, or has not finished it, for a reason that Hadoop's own shuffle does not have. */
export interface Fallback {
  stockBecause: string;
}

/** A setting that has been undone, or accounts that do not add up. No further attempt can cure either. */
const HOPELESS = /mrbridge \[(?:OVERRIDDEN|UNACCOUNTED)\] (.+?)\. Run /;
const LOST = /mrbridge \[DATA_LOST\]|Too many fetch.failures/;

/** From Hadoop's account of any failure: why the job should go to Hadoop's shuffle at once, if it should. */
export function hopelessBecause(details: string | undefined): string | undefined {
  return HOPELESS.exec(details ?? '')?.[1].replace(/^The /, 'the ');
}

/** The same, from the account of the failure that ended the job. */
export function stockBecause(details: string | undefined): string | undefined {
  const lost = LOST.test(details ?? '') ? 'map output was lost, and a task had no attempt left' : undefined;
  return hopelessBecause(details) ?? lost;
}
