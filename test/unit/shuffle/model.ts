import { deepStrictEqual, ok } from 'node:assert';
import { addDigests, sameDigest } from '../../../bridge/records/format/digest.ts';
import { balance, bucketsOf } from '../../../bridge/shuffle/commit/balance.ts';

/*
 * One job under one schedule. Kafka and Hadoop are modelled, and the tasks take their steps one at a time in any
 * order. Every decision on what counts is left to the `CommitState` and `Holdings` that are handed in.
 */

const FAULTY_STEPS = 120;
const MAX_STEPS = 5000;

export function randomFrom(seed: number) {
  let state = seed;
  return (below: number) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

const digestOf = (records) => addDigests(records.map(({ id }) => [1, Math.imul(id, id + 0x9e3779b1) >>> 0]));
const idsOf = (records) => records.map(({ id }) => id).sort((a, b) => a - b);

/** Throws if an invariant breaks. Returns what the schedule went through. */
export function runSchedule({ CommitState, Holdings }, seed: number) {
  const random = randomFrom(seed);
  const [maps, reducers] = [1 + random(3), 1 + random(3)];
  const shuffle = { reducers, buckets: reducers * (1 + random(2)) };
  const [nondeterministic, losesLog] = [random(2) === 0, random(4) === 0];
  const writesSideFiles = random(3) === 0;
  const seen = { raced: false, recomputed: false, restarted: false, truncated: false, refused: false, replaced: false };
  const log = [];
  /** By attempt. */
  const outputs = new Map();
  /** The buckets of an attempt that can no longer be read. */
  const lost = new Set();
  const launched = Array(maps).fill(0);
  const succeeded = Array(maps).fill(undefined);
  /** By map: the attempt whose side files Hadoop has, and the one that it lets commit them. */
  const [sideFiles, committer] = [Array(maps).fill(undefined), Array(maps).fill(undefined)];
  const committed = new Map();
  const tasks = new Set();
  /** The steps of the task whose turn it is. */
  let running: Generator;
  let masters = 0;

  class Reader {
    state = new CommitState();
    offset = 0;
    rewind() {
      Object.assign(this, new Reader());
    }
    read(upTo = log.length) {
      if (this.offset > log.length) this.rewind();
      while (this.offset < Math.min(upTo, log.length)) this.state.apply(log[this.offset++]);
      return this.state;
    }
  }

  /** What must count, worked out apart from the state machine. It is right only for a log that has lost nothing. */
  const standing = (map: number) => {
    const own = log.filter((message) => message.map === map);
    const epoch = Math.max(0, ...own.map((message) => message.epoch + (message.type === 'revoke' ? 1 : 0)));
    return own.find((message) => message.type === 'tag' && message.epoch === epoch);
  };

  function* mapAttempt(map: number, number: number) {
    const attempt = `attempt_1_0001_m_00000${map}_${number}`;
    const reader = new Reader();
    if (number === 0 || !reader.read().sparesMapper(map, attempt)) {
      const epoch = reader.state.epochToTag(map, writesSideFiles);
      const choose = randomFrom(seed + 7919 * (map + (nondeterministic ? 10 * number : 0)));
      const records = Array.from({ length: choose(5) }, () => ({
        id: choose(2 ** 30),
        bucket: choose(shuffle.buckets),
      }));
      outputs.set(attempt, { map, records });
      yield;
      if (writesSideFiles) {
        if (succeeded[map] || [...tasks].some((task) => task.steps === committer[map])) return;
        committer[map] = running;
        sideFiles[map] = attempt;
        yield;
        seen.replaced ||= standing(map)?.epoch < epoch;
      }
      seen.raced ||= standing(map) !== undefined;
      seen.recomputed ||= epoch > 0;
      log.push({ type: 'tag', map, attempt, epoch, digest: digestOf(records), sideFiles: writesSideFiles });
      yield;
      const counted = reader.read().winners.get(map);
      if (!seen.truncated) deepStrictEqual(counted, standing(map), 'it takes the counters of the tag that stands');
    }
    yield;
    succeeded[map] ??= attempt;
    if (writesSideFiles) deepStrictEqual(sideFiles[map], succeeded[map], 'a map that succeeds has its side files');
  }

  /** Returns what Hadoop said of the maps. */
  function* look(reader: Reader) {
    const done = [...succeeded];
    yield;
    if (done.every((attempt, map) => !attempt || reader.state.goesWith(map, attempt))) return done;
    reader.rewind();
    reader.read();
    // A fetch failure.
    for (const [map, attempt] of done.entries())
      if (!reader.state.goesWith(map, attempt) && succeeded[map] === attempt) succeeded[map] = undefined;
    return done;
  }

  function* untilSettled(reader: Reader, onTurn = () => []) {
    while (reader.state.winners.size < maps) {
      reader.read(reader.offset + 1 + random(3));
      yield* onTurn();
      yield* look(reader);
    }
  }

  function* reduceAttempt(reducer: number) {
    const reader = new Reader();
    const buckets = () => bucketsOf(reducer, shuffle, reader.state.bucketOwners);
    let holdings = new Holdings();
    let store = [];
    let heard = Array(maps).fill(undefined);
    function* fetch() {
      const own = buckets();
      for (const tag of own ? reader.state.tags().filter(({ map }) => !holdings.has(map)) : []) {
        const records = outputs.get(tag.attempt).records.filter(({ bucket }) => own.includes(bucket));
        let taken = 0;
        for (; taken < records.length && !lost.has(tag.attempt + records[taken].bucket); taken++) {
          store.push(records[taken]);
          yield;
        }
        if (taken === records.length) holdings.add(tag, own, digestOf(records));
        else {
          if (taken > 0) holdings.addFragment();
          log.push({ type: 'revoke', map: tag.map, epoch: tag.epoch });
          reader.read();
        }
      }
    }
    for (; ; yield) {
      yield* untilSettled(reader, fetch);
      if (reader.read().winners.size < maps) continue;
      if (!buckets()) {
        // Proposals differ when they are made from different tags.
        const sizes = Array.from({ length: shuffle.buckets }, () => random(5));
        yield;
        log.push({ type: 'assigned', reducers: balance(sizes, reducers) });
        reader.read();
        continue;
      }
      if (holdings.isStale(reader.state, buckets())) [holdings, store, seen.restarted] = [new Holdings(), [], true];
      if (holdings.size < maps) yield* fetch();
      else if (heard.every((attempt, map) => attempt && reader.state.goesWith(map, attempt))) break;
      else heard = yield* look(reader);
    }
    if (writesSideFiles) {
      const due = heard.flatMap((attempt) => outputs.get(attempt).records);
      const own = due.filter(({ bucket }) => buckets().includes(bucket));
      deepStrictEqual(idsOf(store), idsOf(own), 'its records go with the side files that Hadoop told it of');
    }
    yield; // The user's program runs.
    reader.read();
    yield* untilSettled(reader);
    if (buckets() && holdings.isStale(reader.state, buckets())) return;
    if (!seen.truncated && reader.offset === log.length) {
      const own = bucketsOf(reducer, shuffle, log.find(({ type }) => type === 'assigned')?.reducers);
      const due = succeeded.flatMap((_, map) => outputs.get(standing(map).attempt).records);
      deepStrictEqual(idsOf(store), idsOf(due.filter(({ bucket }) => own.includes(bucket))), 'it read what stands');
    }
    yield;
    if (!committed.has(reducer)) committed.set(reducer, { store, ...holdings.account() });
  }

  const pick = (items) => items[random(items.length)];
  const FAULTS = [
    () => tasks.delete(pick([...tasks])),
    () => log.length > 0 && log.push(pick(log)),
    () => lost.add(pick([...outputs.keys()]) + random(shuffle.buckets)),
    () => lost.add(pick([...outputs.keys()]) + random(shuffle.buckets)),
    // A lost worker.
    () => succeeded.splice(random(maps), 1, undefined),
    // A new master that recovers no map. Every task ends with the old one.
    () => {
      if (random(3) > 0) return;
      tasks.clear();
      for (const each of [succeeded, sideFiles]) each.fill(undefined);
      launched.fill(++masters * 1000);
    },
    () => {
      if (losesLog && log.splice(random(log.length)).length > 0) seen.truncated = true;
    },
  ];
  const launch = (name: string, most: number, start: () => Generator) => {
    if ([...tasks].filter((task) => task.name === name).length < most) tasks.add({ name, steps: start() });
  };

  for (let step = 0; committed.size < reducers; step++) {
    ok(step < MAX_STEPS, 'the job ends');
    const faulty = step < FAULTY_STEPS;
    const [map, reducer, most] = [random(maps), random(reducers), faulty ? 2 : 1];
    if (!succeeded[map]) launch(`m${map}`, most, () => mapAttempt(map, launched[map]++));
    if (!committed.has(reducer)) launch(`r${reducer}`, most, () => reduceAttempt(reducer));
    if (faulty && random(6) === 0) pick(FAULTS)();
    const task = pick([...tasks]);
    running = task?.steps;
    if (running?.next().done) tasks.delete(task);
  }

  // The rule of Accounts.java.
  const accounts = [...committed.values()];
  const received = addDigests(accounts.map((account) => account.received));
  seen.refused = !accounts.some(({ tagged }) => sameDigest(tagged, received));
  if (seen.refused) ok(seen.truncated || (nondeterministic && seen.recomputed), 'a job is refused only after a loss');
  else {
    let wholes = [[]];
    for (let map = 0; map < maps; map++) {
      const choices = [...outputs.values()].filter((output) => output.map === map);
      wholes = wholes.flatMap((whole) => choices.map(({ records }) => [...whole, ...records]));
    }
    const output = idsOf(accounts.flatMap(({ store }) => store)).join();
    ok(
      wholes.some((whole) => idsOf(whole).join() === output),
      'the output is that of one attempt of each map',
    );
  }
  return seen;
}
