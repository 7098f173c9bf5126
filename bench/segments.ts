import { randomBytes } from 'node:crypto';
import { execa } from 'execa';
import { getText } from '../bridge/base/http.ts';
import { MIB, sum } from '../bridge/base/units.ts';
import { pause } from '../bridge/base/waiting.ts';
import { say, table } from '../bridge/cli/output/terminal.ts';
import { currentUser } from '../bridge/config/connections.ts';
import { taskKafkaOptions } from '../bridge/config/kafka.ts';
import type { Settings } from '../bridge/config/schema.ts';
import { addDigests, type Digest } from '../bridge/records/format/digest.ts';
import { encodeAgentConfig } from '../bridge/shuffle/agent-config.ts';
import { ShuffleStorage } from '../bridge/shuffle/lifetime/storage.ts';
import type { Shuffle } from '../bridge/shuffle/messages.ts';
import type { Driver } from '../test/harness/driver.ts';
import { measure, median } from '../test/harness/meter.ts';
import { RECORD_BYTES, runInSlots, type SlotOrder } from './support/slots.ts';

const RECORDS = 20_000_000;
const SHAPES = [
  { maps: 100, reducers: 10 },
  { maps: 2000, reducers: 500 },
];
const SLOTS = 2;
/** For so long the NameNode may serve an earlier snapshot of its metrics. */
const SNAPSHOT_MS = 1100;

type Shape = (typeof SHAPES)[number];

interface Run {
  seconds: number;
  mapSeconds: number;
  cpuSeconds: number;
  kafka: number;
  webHdfs: number;
  /** The calls that DataNodes make for those requests, and their own few. */
  nameNode: number;
}

export type SegmentsResult = (Shape & { mode: string; runs: Run[] })[];

async function nameNodeCalls(driver: Driver): Promise<number> {
  await pause(SNAPSHOT_MS);
  const url = new URL('/jmx?qry=Hadoop:service=NameNode,name=RpcActivity*', driver.settings['hdfs.url']);
  const [bean] = JSON.parse((await getText(url)) ?? '').beans;
  return bean.RpcProcessingTime_num_ops ?? bean.RpcProcessingTimeNumOps;
}

function ordersFor(settings: Settings, shuffle: Shuffle, scratch: string, { maps, reducers }: Shape) {
  const { open } = encodeAgentConfig({
    shuffle,
    knowsNewNames: false,
    kafka: taskKafkaOptions(settings, currentUser()),
    hdfsUri: settings['hdfs.uri'],
    hdfsUrl: settings['hdfs.url'],
    limits: { map: {}, reduce: {} },
    retryTimeoutMs: 60_000,
    pulledCopies: 1,
    compress: settings.compress,
    kafkaTimeoutMs: 60_000,
    mapBufferBytes: settings['map.buffer.mb'] * MIB,
    reduceBufferBytes: settings['reduce.buffer.mb'] * MIB,
    maxRecordBytes: settings['record.max.mb'] * MIB,
    maxPushedSegmentBytes: settings['push.segment.max.mb'] * MIB,
    pushBudgetBytes: settings['push.budget.mb'] * MIB,
  });
  const order = (isMap: boolean, number: number): SlotOrder => ({
    records: RECORDS / maps,
    start: {
      agentConfig: open,
      conf: {},
      split: {},
      number,
      maps,
      host: 'worker',
      startedAt: 0,
      scratch,
      isMap,
      retry: false,
      combines: false,
      text: true,
      mapsLines: true,
      feedsLines: true,
      combinesLines: true,
      attempt: `attempt_202501010000_0001_${isMap ? 'm' : 'r'}_${String(number).padStart(6, '0')}_0`,
    },
  });
  return [maps, reducers].map((length, stage) => Array.from({ length }, (_, number) => order(stage === 0, number)));
}

async function runOnce(driver: Driver, mode: Shuffle['mode'], shape: Shape): Promise<Omit<Run, 'nameNode'>> {
  const storage = new ShuffleStorage(driver.settings);
  const { reducers } = shape;
  const id = randomBytes(8).toString('hex');
  const shuffle = await storage.describe({ id, user: currentUser(), mode, reducers, buckets: reducers });
  try {
    await Promise.all([storage.openLog(shuffle), storage.openDirectory(shuffle)]);
    const stages: Awaited<ReturnType<typeof runInSlots>>[] = [];
    const times = [];
    await execa('sync');
    for (const orders of ordersFor(driver.settings, shuffle, driver.home, shape))
      times.push(await measure(driver.home, async () => stages.push(await runInSlots(SLOTS, orders))));
    const { answers } = stages[1];
    const received = addDigests(
      answers.map(({ account }) => account?.received.split('-').map(Number) as unknown as Digest),
    );
    const fedBytes = sum(answers.map((answer) => answer.fedBytes ?? 0));
    if (fedBytes !== RECORDS * RECORD_BYTES || received.join('-') !== answers[0].account?.tagged)
      throw new Error('the reducers did not get what the maps wrote');
    return {
      seconds: sum(times.map(({ seconds }) => seconds)),
      mapSeconds: times[0].seconds,
      cpuSeconds: sum(times.map(({ cpuSeconds }) => cpuSeconds)),
      kafka: sum(stages.map(({ kafka }) => kafka)),
      webHdfs: sum(stages.map(({ webHdfs }) => webHdfs)),
    };
  } finally {
    await Promise.all([storage.kafka.deleteTopic(shuffle.topic), driver.hdfs.remove(shuffle.directory)]);
    storage.close();
  }
}

/** Moves the same 2 GB in a thousand segments and in a million, with the real agents and none of Hadoop's tasks. */
export async function benchSegments(driver: Driver, runs: number, modes: string[]): Promise<SegmentsResult> {
  await driver.up('--stock');
  const results: SegmentsResult = modes.flatMap((mode) => SHAPES.map((shape) => ({ ...shape, mode, runs: [] })));
  let calls = await nameNodeCalls(driver);
  for (let round = 0; round < runs; round++) {
    for (const result of results) {
      const run = await runOnce(driver, result.mode as Shuffle['mode'], result);
      say(`  ${result.maps} by ${result.reducers}, ${result.mode}: ${run.seconds.toFixed(1)} s`);
      const before = calls;
      calls = await nameNodeCalls(driver);
      result.runs.push({ ...run, nameNode: calls - before });
    }
  }
  return results;
}

export function formatSegments(results: SegmentsResult): string {
  const rows = results.map(({ maps, reducers, mode, runs }) => {
    const of = (field: keyof Run): number => median(runs.map((run) => run[field]));
    const times = (['seconds', 'mapSeconds', 'cpuSeconds'] as const).map((field) => of(field).toFixed(1));
    return [`${maps} by ${reducers}`, mode, runs.length, ...times, of('kafka'), of('webHdfs'), of('nameNode')];
  });
  return table([['SHAPE', 'MODE', 'RUNS', 'MEDIAN S', 'MAPS S', 'CPU S', 'KAFKA', 'WEBHDFS', 'NAMENODE'], ...rows]);
}
