import { hasCode } from '../base/errors.ts';
import { counted } from '../base/format.ts';
import type { Submitter } from '../hadoop/client/submitter.ts';
import { JobConf } from '../hadoop/conf/job-conf.ts';
import type { Master } from '../hadoop/master.ts';
import type { JobSpec } from '../job/job-spec.ts';
import type { Partitions } from '../kafka/log.ts';
import { CommitLog } from '../shuffle/commit/commit-log.ts';
import { fileId, isPastKeeping, type Reuse, reuseKey } from '../shuffle/lifetime/keeping.ts';
import type { Shuffle } from '../shuffle/messages.ts';
import { changesSince } from './changes.ts';
import type { SavedJob, SavedJobs } from './saved-job.ts';
import type { Stamps } from './stamps.ts';
import { besideParts, takeoverObstacle } from './takeover.ts';

/** The job that is run again. */
export interface Rerun {
  earlier: SavedJob;
  /** The user says that the mapper and the combiner would write the same, whatever has changed in their files. */
  vouched: boolean;
  /** The user wants every mapper to run. */
  allMaps: boolean;
}

/** Their table travels in the job's configuration, which a JobTracker limits to 5 MB. */
const MAX_REUSED_MAPS = 100_000;
const LISTED = 5;
const UNSEEN =
  'mrbridge cannot see what a mapper reads or does beyond its input, shipped files and properties, such as a database, ' +
  "another file or the workers' own programs. If any of that has changed, run the job again with --all-maps.";

function listed(names: string[]): string {
  return names.slice(0, LISTED).join(', ') + (names.length > LISTED ? ` and ${names.length - LISTED} more` : '');
}

function inputChanges(before: Stamps['input'], after: Stamps['input']): string[] {
  const changed = Object.keys(after).filter((path) => before[path] !== after[path]);
  const gone = Object.keys(before).filter((path) => after[path] === undefined);
  return [
    ...changed.map((path) => `${path} ${before[path] ? 'has changed' : 'is new'}`),
    ...gone.map((path) => `${path} is no longer in it`),
  ];
}

/** Works out what the maps of a rerun may take over, and says so. */
export async function planReuse(
  { earlier, vouched, allMaps }: Rerun,
  now: { spec: JobSpec; shuffle: Shuffle; stamps: Stamps | undefined },
  kafka: Partitions,
  say: (message: string) => void,
): Promise<Reuse | undefined> {
  const none = (why: string, more = ''): undefined => void say(`Every map runs again, since ${why}.${more}`);
  const { shuffle, stamps: before, job } = earlier;
  const notKept = `the map output of ${job} is not kept`;
  if (allMaps) return none('you ask for that');
  if (!shuffle || !before) return none(notKept);
  if (!now.stamps) return none('the input or a shipped file could not be looked at');
  const strays = besideParts(earlier);
  if (strays.length > 0) return none(`a mapper may have written ${listed(strays)}, in the output folder of ${job}`);
  const conf = new JobConf(Object.entries(earlier.conf), now.spec.profile.family);
  const version = { conf, files: before.files, outputSeen: earlier.end?.output !== undefined };
  const { keySettings, programs, doubts, unrepeated, numbered } = changesSince(version, now.spec, now.stamps);
  if (keySettings.length === 0 && shuffle.buckets !== now.shuffle.buckets) keySettings.push('mrbridge.balance');
  const changed = [...keySettings, ...(vouched ? [] : programs)];
  const hint = ' If the maps would still write the same, add --keep-maps.';
  if (changed.length > 0) {
    const doubt = doubts.length > 0 ? ` The maps may read that: ${listed(doubts)}.` : '';
    const more = keySettings.length === 0 ? doubt + hint : '';
    return none(`${listed(changed)} ${changed.length > 1 ? 'have' : 'has'} changed`, more);
  }
  if (unrepeated.length > 0 && !vouched) return none(unrepeated[0], hint);

  const log = new CommitLog(kafka, shuffle);
  await log.catchUp().catch((error) => {
    if (!hasCode(error, 'NOT_FOUND')) throw error;
  });
  if (log.state.tags().length === 0 || (await isPastKeeping(kafka, shuffle, Date.now()))) return none(notKept);
  const { input } = now.stamps;
  const same = new Set(Object.keys(input).flatMap((path) => (before.input[path] === input[path] ? fileId(path) : [])));
  const usable = log.state
    .tags()
    .flatMap((tag) => {
      const { split, map } = tag;
      return split && same.has(split.split(':')[0]) ? [[reuseKey(split, map, numbered), log.offsets.get(tag)]] : [];
    })
    .slice(0, MAX_REUSED_MAPS);
  const moved = inputChanges(before.input, input);
  if (moved.length > 0) say(`The input has changed: ${listed(moved)}.`);
  if (programs.length > 0) say(`As you vouch, the maps are not run again for ${listed(programs)}.`);
  if (log.state.tags().some(({ split }) => !split))
    say('Maps that wrote side files, or that read no single file, run again.');
  say(`The output of ${usable.length} of the ${counted(earlier.facts.maps, 'map')} of ${job} is kept and still holds.`);
  if (usable.length === 0) return undefined;
  say(UNSEEN);
  return { shuffle, tags: Object.fromEntries(usable), numbered };
}

/** Removes the output folder if the earlier job or a rerun of it left it. Otherwise Hadoop refuses the job, as ever. */
export async function takeOverOutput(
  { earlier }: Rerun,
  spec: JobSpec,
  { submitter, master, savedJobs }: { submitter: Submitter; master: Master; savedJobs: SavedJobs },
  warn: (message: string) => void,
): Promise<void> {
  const line = [earlier];
  for (const { reruns = [] } of line) line.push(...reruns.flatMap((job) => savedJobs.find(job) ?? []));
  const folder = spec.conf.get('mapred.output.dir');
  const jobs = line.filter(({ conf }) => conf[spec.conf.spelling('mapred.output.dir')] === folder);
  const { stamp } = jobs.length > 0 ? await submitter.ask('files', { about: 'output' }) : { stamp: {} };
  if (Object.keys(stamp).length === 0) return;
  let obstacle = takeoverObstacle(stamp, jobs);
  for (const { job, end } of jobs) {
    const state = end ? undefined : await master.stateOf(job);
    if (state === 'running' || state === 'succeeded')
      obstacle ??= `${job} ${state === 'running' ? 'is still running' : 'succeeded'}`;
  }
  if (obstacle) warn(`${spec.output} is not taken over, since ${obstacle}.`);
  else await submitter.ask('discard');
}
