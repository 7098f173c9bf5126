import { formatBytes } from '../../bridge/base/units.ts';
import { table } from '../../bridge/cli/output/terminal.ts';
import type { Measurement } from '../../test/harness/meter.ts';
import { medianOf, type Rival, type SpeedResult } from './standings.ts';

const HEADINGS = [
  ...['WORKLOAD', 'VARIANT', 'RUNS', 'MEDIAN S', 'RANGE', 'CPU S', 'PEAK MEMORY', 'LARGEST AGENT'],
  ...['VS FASTEST DEFAULT', 'VS FASTEST'],
];

function measuredCells({ runs, fastestDefault, fastest }: SpeedResult, measured: Measurement[]): string[] {
  const seconds = measured.map((run) => run.seconds);
  const agentPeak = Math.max(...measured.map((run) => run.agentPeakBytes));
  const against = (rival?: Rival): string =>
    rival ? `${(medianOf(runs[rival.peer], 'seconds') / medianOf(measured, 'seconds')).toFixed(2)}x` : '';
  return [
    `${measured.length}`,
    medianOf(measured, 'seconds').toFixed(1),
    `${Math.min(...seconds).toFixed(1)}-${Math.max(...seconds).toFixed(1)}`,
    medianOf(measured, 'cpuSeconds').toFixed(1),
    formatBytes(medianOf(measured, 'peakBytes')),
    agentPeak > 0 ? formatBytes(agentPeak) : '',
    against(fastestDefault),
    against(fastest),
  ];
}

function rowsOf(result: SpeedResult): string[][] {
  const { workload, runs, overSeconds, floorSeconds } = result;
  return [
    ...Object.entries(runs).map(([variant, measured]) => [variant, ...measuredCells(result, measured)]),
    ...Object.entries(overSeconds).map(([peer, seconds]) => [peer, '1', `over ${seconds.toFixed(1)} s`]),
    ...(floorSeconds === undefined ? [] : [['shell pipeline', '1', floorSeconds.toFixed(1)]]),
  ].map((cells) => HEADINGS.map((_, column) => [workload, ...cells][column] ?? ''));
}

export function formatSpeed(results: SpeedResult[]): string {
  return table([HEADINGS, ...results.flatMap(rowsOf)]);
}
