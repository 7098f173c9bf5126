import { formatZonedTime } from '../../base/format.ts';
import { canonicalJobId } from '../../hadoop/ids.ts';
import type { JobPage } from '../../history/search.ts';
import { type JobView, type Overview, titleOf } from '../../history/views.ts';
import { clusterPanels } from '../panels/cluster.ts';
import { jobPanels } from '../panels/job.ts';
import { jobListPanels } from '../panels/job-list.ts';
import { card, note } from '../panels/parts.ts';
import { addressOf, chosenList } from './address.ts';
import { get, Refusal } from './api.ts';
import { element, show } from './sections.ts';

const POLL_MS = 1000;
/** An ended job's record hardly changes, and a large one is not worth fetching every second. */
const ENDED_POLL_MS = 5000;
const PAGE_JOBS = 20;

const [text, state] = [element('text') as HTMLInputElement, element('state') as HTMLSelectElement];
const [newer, older] = [element('newer'), element('older')];
let nextPage: string | undefined;
let settled: { job: string; at: number } | undefined;
let wantsFocus = false;
let heardAt: number | undefined;
let round = 0;

function showAbsence(absence: string): void {
  show({ absent: card('Job', note(absence)) });
  document.title = 'mrbridge';
  element('job').hidden = true;
  element('absent').hidden = false;
  settled = undefined;
}

function showJob(view: JobView): void {
  const { job, state, counters } = view.record;
  show(jobPanels(view));
  document.title = `${titleOf(view.record) || job} (${state}) · mrbridge`;
  element('job').hidden = false;
  element('absent').hidden = true;
  settled = state !== 'running' && (counters || !view.live) ? { job, at: Date.now() } : undefined;
  if (wantsFocus) document.getElementById('job-title')?.focus();
  wantsFocus = false;
}

/** The address always names the job that is shown, so that it can be passed on. One from a sentence may end in a stop. */
function chosenJob(newest: string | undefined): string | undefined {
  const job = location.hash.length > 1 ? canonicalJobId(/job_\d+_\d+/.exec(location.hash)?.[0] ?? '') : newest;
  if (job && location.hash !== `#${job}`) history.replaceState(null, '', `#${job}`);
  return job;
}

async function refresh(isCurrent: () => boolean): Promise<void> {
  const { pages, q, state } = chosenList();
  const filter = { q: q.trim(), state };
  const [overview, page] = await Promise.all([
    get<Overview>('overview', { jobs: 'no' }),
    get<JobPage>('jobs', { ...filter, limit: String(PAGE_JOBS), before: pages.at(-1) ?? '' }),
  ]);
  if (!isCurrent()) return;
  heardAt = Date.now();
  const job = chosenJob(page.jobs.at(0)?.job);
  show({
    ...clusterPanels(overview),
    ...jobListPanels(page, pages.length * PAGE_JOBS, Boolean(filter.q || filter.state), job),
  });
  nextPage = page.older;
  // A button that is really disabled loses the focus.
  [newer.ariaDisabled, older.ariaDisabled] = [String(pages.length === 0), String(!nextPage)];
  if (!job) {
    const isAsked = location.hash.length > 1;
    return showAbsence(
      isAsked
        ? `There is no such job: ${location.hash.slice(1)} is not a job id.`
        : 'No jobs yet. Submit one with "mrbridge streaming".',
    );
  }
  if (settled?.job === job && Date.now() - settled.at < ENDED_POLL_MS) return;
  const view = await get<JobView>(`jobs/${job}`, { fresh: 'soon' }).catch((error) =>
    error instanceof Refusal ? error : Promise.reject(error),
  );
  if (!isCurrent()) return;
  if (view instanceof Refusal) showAbsence(`${job} cannot be shown. ${view.message}`);
  else showJob(view);
}

function showTrouble(error?: Error): void {
  const age = heardAt ? `This is how things stood at ${formatZonedTime(heardAt)}. ` : '';
  const what =
    error instanceof Refusal ? `The daemon says: ${error.message}` : `The daemon is not answering (${error?.message}).`;
  const words = `${what} ${age}Check it with "mrbridge daemon status".`;
  const banner = element('away');
  banner.hidden = !error;
  // Screen readers announce each change of an alert.
  if (error && banner.textContent !== words) banner.textContent = words;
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

function followAddress(): void {
  ({ q: text.value, state: state.value } = chosenList());
  nextPage = undefined;
  void poll();
}

/** Typing is no step to go back to. */
function search(): void {
  history.replaceState(null, '', addressOf({ q: text.value, state: state.value, pages: [] }));
  nextPage = undefined;
  void poll();
}

function turnTo(pages: string[]): void {
  if (pages.length === chosenList().pages.length) return;
  history.pushState(null, '', addressOf({ ...chosenList(), pages }));
  followAddress();
}

addEventListener('popstate', followAddress);
addEventListener('hashchange', () => {
  wantsFocus = true;
  // Nothing of the last job stays under the new address.
  showAbsence('Loading…');
  void poll();
});
document.addEventListener('visibilitychange', poll);
element('search').addEventListener('input', search);
element('search').addEventListener('submit', (event) => event.preventDefault());
element('skip').addEventListener('click', () => document.getElementById('job-title')?.focus());
newer.addEventListener('click', () => turnTo(chosenList().pages.slice(0, -1)));
older.addEventListener('click', () => turnTo(chosenList().pages.concat(nextPage ?? [])));
followAddress();
