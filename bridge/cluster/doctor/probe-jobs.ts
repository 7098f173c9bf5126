import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../base/errors.ts';
import type { Settings } from '../../config/schema.ts';
import { listDirectory } from '../../hadoop/hdfs/directories.ts';
import type { WebHdfs } from '../../hadoop/hdfs/webhdfs.ts';
import { withScratch } from './client-checks.ts';
import { type Finding, failed, ok } from './finding.ts';
import { judgeWorkers, parseReports, probeScript } from './worker-probe.ts';

/** Runs a streaming job to its end. It is passed in because job submission lies above this layer. */
export type RunJob = (args: string[]) => Promise<{ state: string; diagnosis?: { cause: string; nextStep: string } }>;

interface Probe {
  name: string;
  maps: number;
  properties: Record<string, string | number>;
  options: string[];
  judge(output: string): Finding[];
}

const PROBES_PER_WORKER = 2;
const MAX_PROBES = 200;
/** One stock heartbeat, in which every other worker asks for a task. */
const HOLD_SECONDS = 3;
const SCRIPT = 'mrbridge-probe.sh';
/** Nothing gives Hadoop a reason to stop a running probe: no rival attempt, no time limit, no failed sibling. */
const UNDISTURBED = {
  'mapred.map.tasks.speculative.execution': 'false',
  'mapred.reduce.tasks.speculative.execution': 'false',
  'mapred.task.timeout': 0,
  'mapred.map.max.attempts': 1,
  'mapred.reduce.max.attempts': 1,
  'mapred.output.compress': 'false',
};

async function readParts(hdfs: WebHdfs, folder: string): Promise<string> {
  let output = '';
  for (const { name, bytes } of await listDirectory(hdfs, folder)) {
    if (name.startsWith('part-') && bytes > 0) output += await text(hdfs.read({ path: `${folder}/${name}` }, 0, bytes));
  }
  return output;
}

async function runProbe(settings: Settings, runJob: RunJob, probe: Probe): Promise<Finding[]> {
  const properties = { ...UNDISTURBED, 'mapred.job.name': `mrbridge doctor: ${probe.name}`, ...probe.properties };
  const lookAtMaster = "Look at the job on the master's web page.";
  try {
    return await withScratch(settings, async (hdfs, folder) => {
      const { path: input } = await hdfs.create(`${folder}/input`, [Buffer.from('probe\n'.repeat(probe.maps))]);
      const { state, diagnosis } = await runJob([
        ...Object.entries(properties).flatMap(([name, value]) => ['-D', `${name}=${value}`]),
        // One map for each line.
        ...['-inputformat', 'org.apache.hadoop.mapred.lib.NLineInputFormat'],
        ...[
          '-input',
          settings['hdfs.uri'] + input,
          '-output',
          `${settings['hdfs.uri']}${folder}/output`,
          ...probe.options,
        ],
      ]);
      if (state === 'succeeded') return probe.judge(await readParts(hdfs, `${folder}/output`));
      return [
        failed(probe.name, diagnosis?.cause ?? `The probe job ended as ${state}.`, diagnosis?.nextStep ?? lookAtMaster),
      ];
    });
  } catch (error) {
    return [failed(probe.name, messageOf(error), 'Fix that, then run "mrbridge doctor" again.')];
  }
}

/** A map-only job of Hadoop's own, which needs nothing of mrbridge on the workers. */
export async function probeWorkers(settings: Settings, runJob: RunJob, workers: number): Promise<Finding[]> {
  const folder = mkdtempSync(join(tmpdir(), 'mrbridge-doctor-'));
  try {
    writeFileSync(join(folder, SCRIPT), probeScript(settings, HOLD_SECONDS));
    return await runProbe(settings, runJob, {
      name: 'workers',
      maps: Math.min(workers * PROBES_PER_WORKER, MAX_PROBES),
      properties: { 'mrbridge.shuffle': 'stock', 'mapred.reduce.tasks': 0, 'mapred.max.map.failures.percent': 100 },
      options: ['-mapper', `bash ${SCRIPT}`, '-file', join(folder, SCRIPT)],
      judge: (output) => judgeWorkers(settings, parseReports(output), workers),
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** One record through the real shuffle, which tries what a bare connection cannot: logins, rights and redirects. */
export function probeShuffle(settings: Settings, runJob: RunJob, mode: 'push' | 'pull'): Promise<Finding[]> {
  const wrong = failed(mode, 'The probe job gave the wrong output.', 'Use -D mrbridge.shuffle=stock, and report this.');
  return runProbe(settings, runJob, {
    name: mode,
    maps: 1,
    properties: { 'mrbridge.shuffle': mode, 'mapred.reduce.tasks': 1 },
    options: ['-mapper', 'cat', '-reducer', 'cat'],
    judge: (output) => [/^(0\t)?probe\s*$/.test(output) ? ok(mode, 'a record went from mapper to reducer') : wrong],
  });
}
