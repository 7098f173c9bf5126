import { formatTime } from '../../base/format.ts';
import { JOB_ID } from '../../hadoop/ids.ts';
import type { JobView, Overview } from '../../history/views.ts';
import { clusterPanels } from '../panels/cluster.ts';
import { jobPanels } from '../panels/job.ts';
import { card, note } from '../panels/parts.ts';
import { element, show } from './sections.ts';

const POLL_MS = 1000;
/** An ended job can still gain its diagnosis, but a large record is not worth fetching every second for that. */
const ENDED_POLL_MS = 5000;
const ANSWER_MS = 5000;

let settled: { job: string; at: number } | undefined;
let heardAt: number | undefined;
let round = 0;

// The token is kept for this tab, and taken out of the address, which people pass on.
const given = new URLSearchParams(location.search).get('token');
if (given) {
  sessionStorage.setItem('token', given);
  history.replaceState(null, '', location.pathname + location.hash);
}

async function get<T>(path: string): Promise<T | undefined> {
  const headers = { authorization: `Bearer ${sessionStorage.getItem('token') ?? ''}` };
  const response = await fetch(`api/v1/${path}`, { headers, signal: AbortSignal.timeout(ANSWER_MS) });
  if (response.status === 404) return undefined;
  if (!response.ok) throw new Error(`status ${response.status}`);
  return response.json();
}

function showJob(job: string | undefined, view: JobView | undefined): void {
  const absence = job ? `The journal has no ${job}.` : 'No jobs yet. Submit one with "mrbridge streaming".';
  show(view ? jobPanels(view) : { absent: card('Jobs', note(absence)) });
  element('job').hidden = !view;
  element('absent').hidden = Boolean(view);
  settled = view && view.record.state !== 'running' ? { job: view.record.job, at: Date.now() } : undefined;
}

async function refresh(isCurrent: () => boolean): Promise<void> {
  const overview = await get<Overview>('overview');
  if (!overview) throw new Error('status 404');
  if (!isCurrent()) return;
  heardAt = Date.now();
  // Until a job is chosen, the page follows the newest.
  const chosen = location.hash.slice(1);
  const job = JOB_ID.test(chosen) ? chosen : overview.jobs.at(0)?.job;
  show(clusterPanels(overview, job));
  if (settled && settled.job === job && Date.now() - settled.at < ENDED_POLL_MS) return;
  const view = job ? await get<JobView>(`jobs/${job}`) : undefined;
  if (isCurrent()) showJob(job, view);
}

function showTrouble(error?: Error): void {
  const age = heardAt ? `This is how things stood at ${formatTime(heardAt)}. ` : '';
  const text = `The daemon is not answering (${error?.message}). ${age}Check it with "mrbridge daemon status".`;
  const banner = element('away');
  banner.hidden = !error;
  // Screen readers announce each change of an alert.
  if (error && banner.textContent !== text) banner.textContent = text;
}

/** Starts polling afresh. The loop before it stops, and whatever that was still waiting for is dropped. */
async function poll(): Promise<void> {
  const own = ++round;
  const isCurrent = (): boolean => own === round;
  while (isCurrent()) {
    const error = await refresh(isCurrent).catch((error: Error) => error);
    if (isCurrent()) showTrouble(error ?? undefined);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (document.hidden) return;
  }
}

addEventListener('hashchange', poll);
document.addEventListener('visibilitychange', poll);
void poll();
