import { toSvg } from '../support/svg.ts';
import type { SpeedResult } from './standings.ts';

/** One bar for each workload: how many times as fast the bridge is as its fastest peer. */
export function drawSpeed(results: SpeedResult[], version: string): Promise<string> {
  const values = results
    .flatMap(({ workload, fastest }) =>
      fastest?.ratio ? { workload, ratio: fastest.ratio, label: `${fastest.ratio.toFixed(1)}× ${fastest.peer}` } : [],
    )
    .sort((a, b) => b.ratio - a.ratio);
  const y = { field: 'workload', type: 'nominal', sort: null, title: null, axis: { labelFontSize: 12, ticks: false } };
  const x = {
    field: 'ratio',
    type: 'quantitative',
    title: 'times as fast; the line is the peer',
    axis: { grid: false },
  };
  return toSvg({
    title: `mrbridge against the fastest peer, on Hadoop ${version}`,
    width: 440,
    height: { step: 24 },
    view: { stroke: null },
    data: { values },
    transform: [{ calculate: 'max(datum.ratio, 1)', as: 'end' }],
    layer: [
      { mark: { type: 'bar', color: '#3572d4' }, encoding: { x, y } },
      {
        mark: { type: 'text', align: 'left', dx: 6, fontSize: 12 },
        encoding: { x: { ...x, field: 'end' }, y, text: { field: 'label' } },
      },
      { mark: { type: 'rule', strokeDash: [4, 3] }, encoding: { x: { datum: 1 } } },
    ],
  });
}
