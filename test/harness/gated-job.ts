import { createHash, randomUUID } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Driver } from './driver.ts';
import { sortRecords } from './inputs.ts';
import { buildJavaJobs } from './java-job.ts';
import { eventually, startJob, type TestJob } from './jobs.ts';

export type Phase = 'map' | 'reduce';

const MAPS = 4;
const REDUCERS = 2;
const RECORDS_PER_MAP = 30_000;

/** Notes that it started, and waits at the gate if its task is one that should. Then it runs its arguments. */
const GATE = `
pwd > "$gate/started-$mapred_task_id"
case $mapred_task_id in
  $gated) touch "$gate/waiting-$mapred_task_id"
    # It gives up in the end, so that a test which has failed does not keep the slots.
    for i in $(seq 750); do [ -e "$gate/open" ] && break; sleep 0.1; echo reporter:status:waiting >&2; done ;;
esac
exec "$@"
`;

const batches = [...sortRecords(MAPS * RECORDS_PER_MAP)];
const perMap = batches.length / MAPS;
const INPUT = Array.from({ length: MAPS }, (_, map) => batches.slice(map * perMap, (map + 1) * perMap).join(''));

/** What each reducer must print: the digest of its records in order, worked out here without the product's code. */
export const EXPECTED_PARTS = Array.from({ length: REDUCERS }, (_, reducer) => {
  const hash = (line: string) => [...line.slice(0, 10)].reduce((h, c) => (Math.imul(h, 31) + c.charCodeAt(0)) | 0, 1);
  const own = INPUT.join('')
    .split(/(?<=\n)/)
    .filter((line) => (hash(line) & 0x7fffffff) % REDUCERS === reducer);
  return `${createHash('md5').update(own.sort().join('')).digest('hex')}  -\t\n`;
});

/** Gives each record a key that differs from attempt to attempt, and so sends it to another reducer. */
const SCATTER = `BEGIN { srand(split(ENVIRON["mapred_task_id"], id, "_") + id[5] * 1000 + id[6]) }
{ print int(rand() * 1e9) "\\t" $0 }`;
const sortedLines = (text: string) =>
  text
    .split(/(?<=\n)/)
    .sort()
    .join('');

const ALL_RECORDS = sortedLines(INPUT.join(''));

/** By home. A long suite would otherwise spend minutes writing the same files. */
const inputs = new Map<string, Promise<string>>();

function inputIn(driver: Driver) {
  const write = async () => {
    const folder = `/tests/input-${randomUUID()}`;
    for (const [map, content] of INPUT.entries()) await driver.write(`${folder}/${map}`, content);
    return folder;
  };
  if (!inputs.has(driver.home)) inputs.set(driver.home, write());
  return inputs.get(driver.home);
}

/**
 * A job with a known result that stops half-way until it is let go, so that a fault is sure to strike while it runs.
 * In the map phase two maps have finished and two wait; in the reduce phase the reducers wait with their input.
 * A `scattered` job has a nondeterministic mapper, so only all of its parts together are known.
 */
export async function startGatedJob(
  driver: Driver,
  phase: Phase,
  { properties, env, scattered = false, isJava }: Partial<TestJob> & { scattered?: boolean } = {},
) {
  const gate = mkdtempSync(join(driver.home, 'gate-'));
  const job = await startJob(driver, {
    input: [],
    files: { 'gate.sh': GATE, 'scatter.awk': SCATTER },
    properties: { gate, gated: phase === 'map' ? '*_m_00000[23]_*' : '*_r_*', ...properties },
    args: [
      ...['-input', await inputIn(driver)],
      ...['-mapper', `sh gate.sh ${scattered ? 'awk -f scatter.awk' : 'cat'}`],
      ...['-reducer', `sh gate.sh ${scattered ? 'cut -f2-' : 'md5sum'}`, '-numReduceTasks', String(REDUCERS)],
    ],
    env,
    ...(isJava && {
      isJava,
      command: ['hadoop', 'jar', await buildJavaJobs(driver.home, driver.settings['hadoop.version']), 'Gated'],
      args: [await inputIn(driver)],
    }),
  });
  const marks = (kind: string) =>
    readdirSync(gate)
      .filter((name) => name.startsWith(kind))
      .map((name) => name.slice(kind.length + 1));
  return {
    ...job,
    isRight: (parts: string[]) =>
      scattered ? sortedLines(parts.join('')) === ALL_RECORDS : isDeepStrictEqual(parts, EXPECTED_PARTS),
    /** The attempts whose program was started. */
    started: () => marks('started'),
    waiting: () => marks('waiting'),
    workerOf: (attempt: string) =>
      Number(/worker-(\d+)/.exec(readFileSync(join(gate, `started-${attempt}`), 'utf8'))?.[1]),
    reachGate: (ms?: number) =>
      eventually(
        `the ${phase} tasks wait`,
        () => {
          if (/Streaming Command Failed/.test(job.client.log())) throw new Error(job.client.log());
          return marks('waiting').length >= 2 && (phase === 'reduce' || /map (5|6|7|8|9|10)\d%/.test(job.client.log()));
        },
        ms,
      ),
    open: () => writeFileSync(join(gate, 'open'), ''),
  };
}

export type GatedJob = Awaited<ReturnType<typeof startGatedJob>>;
