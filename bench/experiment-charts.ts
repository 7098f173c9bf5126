import { LOAD_MINUTES, type LoadPoint } from './support/load.ts';
import { toSvg } from './support/svg.ts';

/** One run of the similarity job. */
export interface Trial {
  variant: string;
  seconds: number;
  brokerCpuSeconds: number;
  jobTrackerCpuSeconds: number;
  masterCalls: number;
  load: LoadPoint[];
}

const SIZE = { width: 190, height: 130 };
const COLOURS = ['#7f7f7f', '#8fb8de', '#1f5fa8', '#f2b880', '#c8651b'];

/** The figures of each trial as bars, and its load averages over time, in one SVG. */
export function drawCharts(trials: Trial[]): Promise<string> {
  const variants = trials.map(({ variant }) => variant);
  const color = {
    field: 'variant',
    type: 'nominal',
    title: null,
    scale: { domain: variants, range: COLOURS },
  } as const;
  const bars = (field: keyof Trial, title: string, format: string): object => ({
    ...SIZE,
    title,
    data: { values: trials },
    encoding: {
      y: { field: 'variant', type: 'nominal', sort: variants, axis: null },
      x: { field, type: 'quantitative', title: null },
    },
    layer: [
      { mark: 'bar', encoding: { color } },
      { mark: { type: 'text', align: 'left', dx: 3 }, encoding: { text: { field, format } } },
    ],
  });
  const lines = (minutes: number, i: number): object => ({
    ...SIZE,
    title: `${minutes}-minute load average, from idle`,
    mark: 'line',
    data: {
      values: trials.flatMap(({ variant, load }) =>
        load.map(({ second, fromIdle }) => ({ variant, second, load: fromIdle[i] })),
      ),
    },
    encoding: {
      x: { field: 'second', type: 'quantitative', title: 'seconds into the job' },
      y: { field: 'load', type: 'quantitative', title: null },
      color,
    },
  });
  const concat = [
    bars('seconds', 'Run time, seconds', '.1f'),
    bars('masterCalls', 'Calls at the JobTracker', 'd'),
    bars('jobTrackerCpuSeconds', "JobTracker's CPU seconds", '.1f'),
    bars('brokerCpuSeconds', "Broker's CPU seconds", '.1f'),
    ...LOAD_MINUTES.map(lines),
  ];
  return toSvg({ concat, columns: 4, spacing: 24, config: { legend: { orient: 'top' } } });
}
