import { counted, formatDuration } from '../../base/format.ts';
import { defaultHome } from '../../base/paths.ts';
import { type Comparison, compareJob, type Run } from '../../debug/compare/compare.ts';
import { SIDES, type Side } from '../../debug/compare/surplus.ts';
import { formatDiagnosis } from '../../diagnosis/diagnosis.ts';
import { parseArguments } from '../../job/arguments.ts';
import { JobLog } from '../output/job-log.ts';
import { interruption, print, printJson, say, table } from '../output/terminal.ts';
import { printHelp, wantsHelp } from './help.ts';

const HELP = `Usage: mrbridge compare [--json] [generic options] [streaming options]

Runs a Streaming job on the bridge and on Hadoop's own shuffle, and compares their times and outputs.
Both write to a scratch folder beside -output, or without one in your home directory. -output itself is not touched.
It exits 0 if the outputs are the same bytes, or the same lines in another order, and otherwise 1.

  --json   print JSON

Example:
  mrbridge compare -files map.py,sum.py -input books -mapper map.py -reducer sum.py`;

const OWNERS: Record<Side, string> = { stock: "stock's", bridge: "the bridge's" };
const VERDICTS: Record<Comparison['verdict'], string> = {
  'same-bytes': 'The outputs are the same bytes.',
  'same-lines': 'The outputs are the same lines, in another order.',
  different: 'The outputs differ.',
  failed: 'There are no two outputs to compare.',
};

function rowOf(side: Side, { job = '-', state, shuffle, seconds, cpuSeconds }: Run): string[] {
  const times = [seconds, cpuSeconds].map((each) => (each === undefined ? '-' : formatDuration(each * 1000)));
  return [side, job, state, shuffle ?? '-', ...times];
}

function* speedLines({ stock, bridge, verdict }: Comparison): Generator<string> {
  if (bridge?.fallback) yield `The bridge left the job to Hadoop's own shuffle: ${bridge.fallback}.`;
  else if (stock && bridge && verdict !== 'failed')
    yield `In this one run, the bridge was ${(stock.seconds / bridge.seconds).toFixed(1)} times as fast as stock.`;
}

function* detailLines(comparison: Comparison): Generator<string> {
  for (const side of SIDES) {
    const { diagnosis } = comparison[side] ?? {};
    if (diagnosis) yield `\nOn ${side === 'stock' ? side : 'the bridge'}:\n${formatDiagnosis(diagnosis)}`;
    const difference = comparison.firstDifference?.[side];
    if (!difference) continue;
    const { file, line, text, times } = difference;
    const other = side === 'stock' ? 'bridge' : 'stock';
    const often = `it has ${counted(times[side], 'time')}, and ${OWNERS[other]} ${counted(times[other], 'time')}`;
    yield `Line ${line} of ${OWNERS[side]} ${file} is the first that ${times[other] > 0 ? often : `${OWNERS[other]} output lacks`}:\n  ${text}`;
  }
  if (!comparison.folder) return;
  yield `Both are kept in ${comparison.folder}. A reducer that goes by the order of one key's values, as a top N does among ties, may be right in both.`;
}

function comparisonText(comparison: Comparison): string {
  const rows = SIDES.flatMap((side) => (comparison[side] ? [rowOf(side, comparison[side])] : []));
  return [
    table([['', 'JOB', 'STATE', 'SHUFFLE', 'TIME', 'TASK CPU'], ...rows]),
    '',
    ...speedLines(comparison),
    comparison.files === 0 && comparison.verdict === 'same-bytes'
      ? 'Neither job has written a file.'
      : VERDICTS[comparison.verdict],
    ...detailLines(comparison),
  ].join('\n');
}

export async function compareCommand(args: string[]): Promise<number> {
  if (wantsHelp(args)) return printHelp(HELP, args);
  const logs = { stock: new JobLog(true, 'stock'), bridge: new JobLog(true, 'bridge') };
  const comparison = await compareJob({
    options: parseArguments(args.filter((word) => word !== '--json')),
    home: defaultHome(),
    cwd: process.cwd(),
    signal: interruption(),
    onEvent: (side, event) => logs[side].event(event.type === 'printed' ? { ...event, stream: 'stderr' } : event),
    say,
  });
  if (args.includes('--json')) printJson(comparison);
  else print(comparisonText(comparison));
  return comparison.verdict.startsWith('same') ? 0 : 1;
}
