import { BridgeError } from '../../base/errors.ts';
import { defaultHome } from '../../base/paths.ts';
import { DEFAULT_INPUTS } from '../../debug/sample-input.ts';
import { tryJob } from '../../debug/try.ts';
import { formatDiagnosis } from '../../diagnosis/diagnosis.ts';
import { misplacedOption, type Option, parseArguments } from '../../job/arguments.ts';
import { shortClassName } from '../../job/class-names.ts';
import { interruption, print, say } from '../output/terminal.ts';
import { printHelp, wantsHelp } from './help.ts';

const OWN = {
  lines: { fallback: 1000, most: 1_000_000 },
  rows: { fallback: 5, most: 1000 },
  inputs: { most: 100_000 },
};

const HELP = `Usage: mrbridge try [--lines N] [--inputs N] [--rows N] [generic options] [streaming options]

Takes the first lines of a job's input through its programs and the real partition, sort and combine, on this machine.
It shows each stage, and writes no output. An -input that exists here needs no cluster; any other is read from HDFS.

  --lines N    how many to take of each file (default ${OWN.lines.fallback})
  --inputs N   how many files to read (default ${DEFAULT_INPUTS.apart}, or ${DEFAULT_INPUTS.combined} under a format that combines files)
  --rows N     how many to show of each stage (default ${OWN.rows.fallback})

Example:
  mrbridge try -files map.py,sum.py -input books -mapper map.py -reducer sum.py`;

function countIn(options: Option[], name: keyof typeof OWN): number | undefined {
  const given = options.findLast((option) => option.name === name);
  const [count, { most }] = [Number(given?.value?.replace(/^=/, '')), OWN[name]];
  if (!given) return undefined;
  if (Number.isInteger(count) && count >= 1 && count <= most) return count;
  throw new BridgeError(
    'BAD_CONFIG',
    `--${name} cannot be "${given.value ?? ''}". Use a whole number from 1 to ${most}.`,
  );
}

export async function tryCommand(args: string[]): Promise<number> {
  if (wantsHelp(args)) return printHelp(HELP, args);
  const all = parseArguments(args);
  const [lines = OWN.lines.fallback, rows = OWN.rows.fallback, inputs] = (['lines', 'rows', 'inputs'] as const).map(
    (name) => countIn(all, name),
  );
  const options = all.filter(({ name }) => !Object.hasOwn(OWN, name));
  const refusal = misplacedOption(options) ?? shortClassName(args);
  const warn = (message: string): void => say(`Warning: ${message}`);
  const failure = refusal
    ? formatDiagnosis(refusal)
    : await tryJob({
        options,
        lines,
        inputs,
        rows,
        home: defaultHome(),
        cwd: process.cwd(),
        signal: interruption(),
        print,
        warn,
      });
  if (failure) say(failure);
  return failure ? 1 : 0;
}
