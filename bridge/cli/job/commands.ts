import { readFileSync, writeFileSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { BridgeError, hasCode, messageOf } from '../../base/errors.ts';
import { defaultHome, packagePath } from '../../base/paths.ts';
import { htmlReport, sideBySide, textReport } from '../../dashboard/report.ts';
import type { LogName } from '../../hadoop/master.ts';
import { JOB_STATES, type JobFilter } from '../../history/search.ts';
import type { JobView } from '../../history/views.ts';
import { accessJobs, type JobAccess } from '../../lookup/access.ts';
import { type Found, unknownJob } from '../../lookup/job-source.ts';
import { statusOf } from '../../lookup/job-status.ts';
import { kill } from '../../lookup/kill.ts';
import { type JsonOption, oneOf, wholeNumber } from '../options.ts';
import { listText, statusText } from '../output/job-text.ts';
import { print, printJson, say, table } from '../output/terminal.ts';
import { addDebugCommands } from './debug.ts';
import { ATTEMPT, examples, JOB, jobAndAttempt, jobId } from './ids.ts';
import { followStderr, showStderr } from './stderr.ts';

const access = (): JobAccess => accessJobs(defaultHome(), say);

function warnIfPartial({ summary, view }: Found): void {
  if (view && summary.source !== 'daemon' && view.record.endedAt === undefined)
    say(`No daemon is following ${summary.job}, so its record may hold only part of its course.`);
}

async function list({ json, limit, ...filter }: JsonOption & JobFilter & { limit: number }): Promise<void> {
  const listed = await access().jobs.list(limit, filter);
  if (json) printJson(listed);
  else if (listed.length > 0) print(listText(listed, Date.now()));
  else
    say(
      Object.keys(filter).length > 0
        ? 'No job matches.'
        : 'There are no jobs yet. Submit one with "mrbridge streaming".',
    );
}

async function status(job: string, { json }: JsonOption): Promise<void> {
  const jobs = access();
  const found = await jobs.jobs.find(job);
  warnIfPartial(found);
  const keptUntil = await (await import('../../lookup/kept.ts')).keptUntilOf(found, jobs);
  if (json) printJson(statusOf(found, keptUntil));
  else print(statusText(found, keptUntil));
}

async function logs(
  id: string,
  second: string | undefined,
  { tail, follow, log }: { tail: number; log: LogName; follow?: boolean },
): Promise<void> {
  const { job, attempt } = jobAndAttempt(id, second);
  const jobs = access();
  // Asked first, because Hadoop's own client spends minutes on a master that is down.
  const state = await jobs.master.stateOf(job).catch((cause) => {
    const next = 'Check the cluster with "mrbridge cluster status" or "mrbridge doctor".';
    throw new BridgeError('UNREACHABLE', `Logs stay on the workers, and the master does not answer. ${next}`, {
      cause,
    });
  });
  const record = (await jobs.jobs.recorded(job))?.view?.record;
  if (state === 'unknown' && !record) throw unknownJob(job);
  await (follow && state === 'running' ? followStderr : showStderr)(jobs, {
    job,
    attempt,
    tailKib: tail,
    logName: log,
    record,
  });
}

async function viewOf(job: string): Promise<JobView> {
  const found = await access().jobs.find(job);
  if (!found.view?.record.startedAt) {
    const next =
      'It has the jobs that mrbridge or its hook submitted while the daemon ran. See "mrbridge daemon status".';
    throw new BridgeError('NOT_FOUND', `The journal has no record of ${job} (${found.summary.state}). ${next}`);
  }
  warnIfPartial(found);
  return found.view;
}

async function report(
  job: string,
  other: string | undefined,
  { json, html }: JsonOption & { html?: string },
): Promise<void> {
  if (other && html !== undefined)
    throw new BridgeError('BAD_CONFIG', 'A page is of one job. Name one, or leave out --html.');
  const view = await viewOf(job);
  if (other) {
    const both = [view, await viewOf(other)];
    return json ? printJson(both) : print(table(sideBySide(both)));
  }
  if (json) return printJson(view);
  if (html === undefined) return print(textReport(view, Date.now()));
  const page = htmlReport(view, readFileSync(packagePath('dist', 'dashboard', 'dashboard.css'), 'utf8'), Date.now());
  try {
    writeFileSync(html, page);
  } catch (error) {
    const why = hasCode(error, 'ENOENT') ? 'its folder does not exist' : messageOf(error);
    throw new BridgeError(
      'REFUSED',
      `${html} cannot be written: ${why}. Name a file in a folder that you may write to.`,
    );
  }
  say(`Wrote ${html}`);
}

export function addJobCommands(program: Command): void {
  const job = program.command('job').description('list, inspect, mend and kill jobs');
  job.addHelpText('after', examples('list', `logs ${JOB}`, `report ${JOB} --html report.html`));
  job
    .command('list')
    .description('list the latest jobs')
    .option('-n, --limit <count>', 'how many', wholeNumber(1, 1_000_000), 20)
    .option('--state <state>', `only those that are ${JOB_STATES.join(', ')}`, oneOf(JOB_STATES))
    .option('--user <name>', "only this user's")
    .option('--name <text>', 'only those with this in their name or, if they have none, in their programs')
    .option('--workflow <id>', 'only the steps of this Pig script or Hive query; a part of its id will do')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('list', 'list --state failed --user ann --limit 100 --json'))
    .action(list);
  job
    .command('status')
    .description("show a job's state and progress, and why it failed")
    .argument('<job>', 'the job id', jobId)
    .option('--json', 'print JSON')
    .addHelpText('after', examples(`status ${JOB}`))
    .action(status);
  job
    .command('wait')
    .description(
      'follow a job to its end; exit 0 if it succeeded, 1 if it failed, 6 if it was killed, 5 if there is no telling',
    )
    .argument('<job>', 'the job id')
    .option('--json', 'end with the result as one line of JSON on stdout')
    .addHelpText('after', examples(`wait ${JOB}`, 'wait --json "$(mrbridge streaming --detach …)"'))
    .action(async (id: string, { json = false }: JsonOption) => {
      process.exitCode = await (await import('./wait.ts')).wait(id, json);
    });
  job
    .command('logs')
    .description("show the stderr of one attempt, or of all of a job's attempts, failed ones first")
    .argument('<job-or-attempt>', 'a job id or an attempt id')
    .argument('[attempt]', "one of that job's attempts, in full or as m_000003_0")
    .option('-f, --follow', 'go on printing what attempts write, until the job ends')
    .addOption(
      new Option('--log <name>', "syslog is the log of Hadoop's and a Java job's classes")
        .choices(['stderr', 'stdout', 'syslog'])
        .default('stderr'),
    )
    .option('--tail <KiB>', 'how much to show of the end of each log', wholeNumber(1, 262_144), 1024)
    .addHelpText('after', examples(`logs ${JOB}`, `logs ${JOB} r_000000_0`, `logs ${ATTEMPT} --tail 4`))
    .action(logs);
  job
    .command('kill')
    .description('kill a job and wait for it to end')
    .argument('<job>', 'the job id', jobId)
    .addHelpText('after', examples(`kill ${JOB}`))
    .action(async (id: string) => void (await kill(id, access())));
  job
    .command('report')
    .description("say where a job's time went and what to change, or set two jobs side by side")
    .argument('<job>', 'the job id', jobId)
    .argument('[other]', 'a second job', jobId)
    .option('--json', 'print JSON')
    .addOption(new Option('--html <file>', 'write one self-contained page, with charts').conflicts('json'))
    .addHelpText(
      'after',
      examples(`report ${JOB}`, `report ${JOB} ${JOB.replace(/.$/, '9')}`, `report ${JOB} --html report.html`),
    )
    .action(report);
  addDebugCommands(job);
  job
    .command('forget')
    .description("free a job's kept map output")
    .argument('<job>', 'the job id', jobId)
    .addHelpText('after', examples(`forget ${JOB}`))
    .action(async (id: string) => (await import('../../lookup/kept.ts')).forgetJob(id, access()));
}
