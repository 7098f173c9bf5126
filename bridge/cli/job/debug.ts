import type { Command } from 'commander';
import { hasCode } from '../../base/errors.ts';
import { defaultHome } from '../../base/paths.ts';
import { wholeNumber } from '../options.ts';
import { interruption, plain, print, say } from '../output/terminal.ts';
import { ATTEMPT, examples, JOB, jobAndAttempt, jobId } from './ids.ts';

/** Records are bytes to a pipe, and harmless text to a terminal. Rejects once the reader has gone. */
function write(bytes: Buffer): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(process.stdout.isTTY ? plain(bytes.toString()) : bytes, (error) =>
      error ? reject(error) : resolve(),
    );
  });
}

async function peekAt(
  job: string,
  options: { partition?: number; key?: string; limit: number; reduce?: boolean },
): Promise<void> {
  const { peek } = await import('../../debug/peek.ts');
  const { ownJob } = await import('../../debug/own-job.ts');
  const { StepFailure } = await import('../../debug/local-job.ts');
  const { formatDiagnosis } = await import('../../diagnosis/diagnosis.ts');
  const home = defaultHome();
  try {
    await peek(ownJob(home, job), {
      ...options,
      reduce: options.reduce === true,
      home,
      signal: interruption(),
      say,
      write,
    });
  } catch (error) {
    if (hasCode(error, 'EPIPE')) return;
    if (!(error instanceof StepFailure)) throw error;
    say(formatDiagnosis(error.diagnosis));
    process.exitCode = 1;
  }
}

async function replayOf(
  id: string,
  second: string | undefined,
  { save, timeout }: { save?: string; timeout?: number },
): Promise<void> {
  const { job, attempt } = jobAndAttempt(id, second);
  const { replay } = await import('../../debug/replay.ts');
  const { ownJob } = await import('../../debug/own-job.ts');
  const home = defaultHome();
  print(
    await replay(ownJob(home, job), {
      attempt,
      save,
      silenceMs: timeout && timeout * 1000,
      home,
      signal: interruption(),
      say,
    }),
  );
}

export function addDebugCommands(job: Command): void {
  job
    .command('peek')
    .description('print the sorted map output of a running or kept job')
    .argument('<job>', 'the job id', jobId)
    .option('--partition <number>', "only this reducer's, counting from 0", wholeNumber(0, 1_000_000))
    .option('--key <key>', 'only this key, or the keys that start with these fields')
    .option('--limit <lines>', 'how many; 0 for all', wholeNumber(0, Number.MAX_SAFE_INTEGER), 100)
    .option('--reduce', 'run the reducer here, over the maps that have finished')
    .addHelpText('after', examples(`peek ${JOB} --partition 1 --limit 20`, `peek ${JOB} --key whale --reduce`))
    .action(peekAt);
  job
    .command('replay')
    .description('run a failed program here, and find the record that breaks it')
    .argument('<job-or-attempt>', 'a job id or an attempt id')
    .argument('[attempt]', "one of that job's attempts, in full or as m_000003_0")
    .option('--save <file>', 'where to write the record (default: ATTEMPT.txt)')
    .option(
      '--timeout <seconds>',
      "how long the program may be silent (default: the job's own)",
      wholeNumber(1, 86_400),
    )
    .addHelpText('after', examples(`replay ${JOB}`, `replay ${ATTEMPT} --save bad.txt`))
    .action(replayOf);
  // It is only listed here; main.ts runs it.
  job
    .command('rerun')
    .argument('<job>')
    .argument('[args...]')
    .description('submit a job again, without the maps whose output is kept');
}
