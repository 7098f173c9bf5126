import { deepStrictEqual, ok } from 'node:assert';
import { CommitLog } from '../../../bridge/shuffle/commit/commit-log.ts';
import { JOB } from '../../harness/memory-shuffle.ts';
import { randomFrom } from './model.ts';

/*
 * One job under one schedule, as in model.ts, but with the agent's own MapCommit, Fetcher and MapWatch on a Kafka in
 * memory. Only Hadoop is modelled. A schedule costs far more, so there are fewer.
 */

const FAULTY_STEPS = 25;
const MAX_STEPS = 200;
/** The shuffle's opening and its job's submission. */
const MESSAGES_BEFORE_TAGS = 2;
const REPORTS_TO_RUN_AGAIN = 3;

const masterOf = (attempt: string) => Math.floor(Number(attempt.split('_')[5]) / 1000);

/** Throws if an invariant breaks. Returns what the schedule went through. */
export async function runAgents({ memoryCluster, fetchKeys }, seed: number) {
  const random = randomFrom(seed);
  const pick = (items) => items[random(items.length)];
  const cluster = memoryCluster();
  const maps = 1 + random(2);
  const hasSideFiles = random(2) === 0;
  const job = await cluster.openShuffle({ job: JOB, maps });
  const stored = (partition: number) => cluster.kafka.recordsOf({ topic: job.shuffle.topic, partition });
  const seen = { raced: false, spared: false, reported: false, damaged: false, truncated: false, restarted: false };
  const launched = Array(maps).fill(0);
  const succeeded = Array(maps).fill(undefined);
  const attempts = new Set();
  /** What Hadoop has said of the attempts, in order. */
  let events: [map: number, attempt: string, status: string][] = [];
  let masters = 0;

  async function standing(map: number) {
    const log = new CommitLog(cluster.storage.kafka, job.shuffle, cluster.clock);
    await log.catchUp();
    return log.state.winners.get(map);
  }

  async function assertAdopts(map: number, { winner, counters }) {
    deepStrictEqual(winner, (await standing(map))?.attempt, 'it yields to the tag that stands');
    deepStrictEqual(counters, `counters of ${winner.split('_')[5]}`, "and takes that attempt's counters");
  }

  async function* mapAttempt(own, number: number) {
    const { map } = own;
    const attempt = `${JOB.replace('job', 'attempt')}_m_00000${map}_${number}`;
    const { commit, write } = job.attemptOf(map, number);
    const earlier = number > 0 ? await commit.earlierWork() : {};
    if (earlier.winner) {
      await assertAdopts(map, earlier);
      ok(
        !hasSideFiles && masterOf(earlier.winner) === masters,
        'it is spared only a mapper that has left nothing else',
      );
      seen.spared = true;
    } else {
      yield;
      // Hadoop lets one attempt commit its side files.
      if (hasSideFiles && (succeeded[map] || [...attempts].some((other) => other.map === map && other.commits))) return;
      own.commits = true;
      const { winner, counters } = await write([[`${attempt} a`, `${attempt} b`]], true, hasSideFiles);
      // One who has read a log that was then cut short may know another winner. That can cost only counters.
      if (!seen.truncated && winner) await assertAdopts(map, { winner, counters });
      else if (!seen.truncated)
        deepStrictEqual((await standing(map))?.attempt ?? attempt, attempt, 'it keeps its counters only if it won');
      seen.raced ||= winner !== undefined;
    }
    yield;
    if (succeeded[map]) return;
    succeeded[map] = attempt;
    events.push([map, attempt, 'SUCCEEDED']);
  }

  function startReducer() {
    const { keys, hadoop } = fetchKeys(cluster, job.shuffle, maps, 0);
    const reducer = { hadoop, told: Array(maps).fill(undefined), ended: undefined };
    const own = events;
    let heard = 0;
    const news = () => {
      const batch = own.slice(heard, heard + 1 + random(3));
      heard += batch.length;
      for (const [map, attempt, status] of batch) reducer.told[map] = status === 'SUCCEEDED' ? attempt : undefined;
      return Object.fromEntries(batch.map(([, ...entry]) => entry));
    };
    hadoop.hearsOfEachTag = false;
    Object.defineProperty(hadoop, 'events', { get: news, set() {} });
    const end = (outcome) => Object.assign(reducer, { ended: outcome });
    keys.then(
      (all) => end({ keys: all }),
      (error) => end({ error }),
    );
    return reducer;
  }

  function withdraw(map: number, status: string) {
    if (succeeded[map]) events.push([map, succeeded[map], status]);
    succeeded[map] = undefined;
  }

  function hearFetchFailures({ failedFetches }) {
    for (const [map, attempt] of succeeded.entries()) {
      if (failedFetches.filter((each) => each === attempt).length < REPORTS_TO_RUN_AGAIN) continue;
      ok(hasSideFiles || seen.damaged || seen.truncated, 'no map is made to run again without cause');
      seen.reported = true;
      withdraw(map, 'FAILED');
    }
  }

  let reducer: ReturnType<typeof startReducer> | undefined;
  const FAULTS = [
    () => attempts.delete(pick([...attempts])),
    // A lost worker.
    () => withdraw(random(maps), 'KILLED'),
    // Once, since a reducer gives up on data that is lost again and again.
    () => {
      if (!seen.damaged) seen.damaged = stored(1).fill(Buffer.from('damaged')).length > 0;
    },
    () => {
      if (!seen.truncated) seen.truncated = stored(0).splice(MESSAGES_BEFORE_TAGS).length > 0;
    },
    // A new master that recovers no map. Every task ends with the old one.
    () => {
      attempts.clear();
      succeeded.fill(undefined);
      launched.fill(++masters * 1000);
      [events, reducer, seen.restarted] = [[], undefined, true];
    },
  ];

  for (let step = 0; !reducer?.ended; step++) {
    ok(step < MAX_STEPS, 'the job ends');
    const faulty = step < FAULTY_STEPS;
    const map = random(maps);
    if (!succeeded[map] && [...attempts].filter((each) => each.map === map).length < (faulty ? 2 : 1)) {
      const own = { map };
      attempts.add(Object.assign(own, { steps: mapAttempt(own, launched[map]++) }));
    }
    if (faulty && random(5) === 0) pick(FAULTS)();
    const attempt = pick([...attempts]);
    if ((await attempt?.steps.next())?.done) attempts.delete(attempt);
    if (random(4) === 0) reducer ??= startReducer();
    await cluster.clock.advance(random(faulty ? 1000 : 3000));
    if (reducer) hearFetchFailures(reducer.hadoop);
  }

  const { keys, error } = reducer.ended;
  if (error) throw error;
  const read = [...new Set(keys.map((key) => key.split(' ')[0]))];
  deepStrictEqual(
    keys,
    read.flatMap((attempt) => [`${attempt} a`, `${attempt} b`]),
    'it has whole attempts',
  );
  deepStrictEqual(
    read.map((attempt) => Number(attempt.split('_')[4])),
    [...succeeded.keys()],
    'one of each map',
  );
  ok(reducer.told.every(Boolean), "it starts only when it has heard of every map's end");
  if (hasSideFiles) deepStrictEqual(read, reducer.told, 'its records go with the side files that Hadoop told it of');
  return seen;
}
