import { counted, listed } from '../base/format.ts';
import type { Submitter } from '../hadoop/client/submitter.ts';
import { JobConf } from '../hadoop/conf/job-conf.ts';
import type { Master } from '../hadoop/master.ts';
import type { JobSpec } from '../job/job-spec.ts';
import type { Partitions } from '../kafka/log.ts';
import type { CommitLog } from '../shuffle/commit/commit-log.ts';
import {
  fileId,
  filesOf,
  type Reuse,
  readableLog,
  reuseKey,
  type SplitRef,
  splitsIn,
} from '../shuffle/lifetime/keeping.ts';
import type { Shuffle } from '../shuffle/messages.ts';
import { type Changes, changesSince } from './changes.ts';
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
const UNSEEN =
  'mrbridge cannot see what a mapper reads or does beyond its input, shipped files and properties, such as a database, ' +
  "another file or the workers' own programs. If any of that has changed, run the job again with --all-maps.";

function inputChanges(before: Stamps['input'], after: Stamps['input']): string[] {
  const changed = Object.keys(after).filter((path) => before[path] !== after[path]);
  const gone = Object.keys(before).filter((path) => after[path] === undefined);
  return [
    ...changed.map((path) => `${path} ${before[path] ? 'has changed' : 'is new'}`),
    ...gone.map((path) => `${path} is no longer in it`),
  ];
}

const everyMap = (why: string, more = ''): string => `Every map runs again, since ${why}.${more}`;

/** What the user is told if the job has changed so that no map's output holds. */
function obstacleIn({ keySettings, programs, doubts, unrepeated }: Changes, vouched: boolean): string | undefined {
  const changed = [...keySettings, ...(vouched ? [] : programs)];
  const hint = ' If the maps would still write the same, add --keep-maps.';
  if (changed.length === 0) return unrepeated.length > 0 && !vouched ? everyMap(unrepeated[0], hint) : undefined;
  const doubt = doubts.length > 0 ? ` The maps may read that: ${listed(doubts)}.` : '';
  const more = keySettings.length === 0 ? doubt + hint : '';
  return everyMap(`${listed(changed)} ${changed.length > 1 ? 'have' : 'has'} changed`, more);
}

/** For each tag whose input files are as they were: its splits and its offset. */
function usableTags(log: CommitLog, before: Stamps['input'], after: Stamps['input']) {
  const same = new Set(Object.keys(after).flatMap((path) => (before[path] === after[path] ? fileId(path) : [])));
  return log.state.tags().flatMap((tag) => {
    const splits = splitsIn(tag);
    const holds = splits.length > 0 && splits.flatMap(filesOf).every((file) => same.has(file));
    return holds ? { splits, offset: log.offsets.get(tag) as number } : [];
  });
}

/** Works out what the maps of a rerun may take over, and says so. */
export async function planReuse(
  { earlier, vouched, allMaps }: Rerun,
  now: { spec: JobSpec; shuffle: Shuffle; stamps: Stamps | undefined },
  kafka: Partitions,
  say: (message: string) => void,
): Promise<{ reuse: Reuse; keptMaps: SplitRef[][] } | undefined> {
  const none = (why: string): undefined => void say(everyMap(why));
  const { shuffle, stamps: before, job } = earlier;
  const notKept = `the map output of ${job} is not kept`;
  if (allMaps) return none('you ask for that');
  if (!shuffle || !before) return none(notKept);
  if (!now.stamps) return none('the input or a shipped file could not be looked at');
  const strays = besideParts(earlier);
  if (strays.length > 0) return none(`a mapper may have written ${listed(strays)}, in the output folder of ${job}`);
  const conf = new JobConf(Object.entries(earlier.conf), now.spec.profile.family);
  const version = { conf, files: before.files, outputSeen: earlier.end?.output !== undefined };
  const changes = changesSince(version, now.spec, now.stamps);
  const { keySettings, programs, numbered } = changes;
  if (keySettings.length === 0 && shuffle.buckets !== now.shuffle.buckets) keySettings.push('mrbridge.balance');
  const obstacle = obstacleIn(changes, vouched);
  if (obstacle) return void say(obstacle);

  const log = await readableLog(kafka, shuffle);
  if (!log?.state.winners.size) return none(notKept);
  const usable = usableTags(log, before.input, now.stamps.input).slice(0, MAX_REUSED_MAPS);
  const moved = inputChanges(before.input, now.stamps.input);
  if (moved.length > 0) say(`The input has changed: ${listed(moved)}.`);
  if (programs.length > 0) say(`As you vouch, the maps are not run again for ${listed(programs)}.`);
  if (log.state.tags().some(({ split }) => !split))
    say('Maps that wrote side files, or whose splits do not name their files, run again.');
  say(`The output of ${usable.length} of the ${counted(earlier.facts.maps, 'map')} of ${job} is kept and still holds.`);
  if (usable.length === 0) return undefined;
  say(UNSEEN);
  const tags = Object.fromEntries(usable.map(({ splits, offset }) => [reuseKey(splits, numbered), offset]));
  return { reuse: { shuffle, tags, numbered }, keptMaps: usable.map(({ splits }) => splits) };
}

/** Removes the output folder if the earlier job or a rerun of it left it. Otherwise Hadoop refuses the job, as ever. */
export async function takeOverOutput(
  { earlier }: Rerun,
  spec: JobSpec,
  { submitter, master, savedJobs }: { submitter: Submitter; master: Master; savedJobs: SavedJobs },
  warn: (message: string) => void,
): Promise<void> {
  const lineage = [earlier];
  for (const { reruns = [] } of lineage) lineage.push(...reruns.flatMap((job) => savedJobs.find(job) ?? []));
  const folder = spec.conf.get('mapred.output.dir');
  const jobs = lineage.filter(({ conf }) => conf[spec.conf.spelling('mapred.output.dir')] === folder);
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
