import { readFileSync, writeFileSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { BridgeError } from '../base/errors.ts';
import { defaultHome, packagePath } from '../base/paths.ts';
import { connectMaster } from '../config/hadoop.ts';
import type { Settings } from '../config/schema.ts';
import { loadClusterSettings } from '../config/settings.ts';
import { htmlReport, textReport } from '../dashboard/report.ts';
import type { Master } from '../hadoop/master.ts';
import { addDebugCommands } from './job-debug.ts';
import { ATTEMPT, examples, JOB, jobAndAttempt, jobId } from './job-ids.ts';
import { killJob } from './job-kill.ts';
import { type Found, JobSource, unknownJob } from './job-source.ts';
import { showStderr } from './job-stderr.ts';
import { countAttempts, listText, statusText } from './job-text.ts';
import { type JsonOption, wholeNumber } from './options.ts';
import { fetchOverview } from './services.ts';
import { print, printJson, say } from './terminal.ts';

async function withJobs(act: (jobs: JobSource, settings: Settings, master: Master) => Promise<void>): Promise<void> {
  const home = defaultHome();
  const settings = loadClusterSettings(home);
  const overview = await fetchOverview(settings);
  const master = connectMaster(settings);
  await act(new JobSource({ home, settings, overview, master, warn: say }), settings, master);
}

function warnIfPartial({ summary, view }: Found): void {
  if (view && summary.source !== 'daemon' && view.record.endedAt === undefined)
    say(`No daemon is following ${summary.job}, so the journal may hold only part of its course.`);
}

function list({ json, limit }: JsonOption & { limit: number }): Promise<void> {
  return withJobs(async (jobs) => {
    const listed = await jobs.list(limit);
    if (json) printJson(listed);
    else if (listed.length > 0) print(listText(listed, Date.now()));
    else say('There are no jobs yet. Submit one with "mrbridge streaming".');
  });
}

function status(job: string, { json }: JsonOption): Promise<void> {
  return withJobs(async (jobs, settings) => {
    const found = await jobs.find(job);
    const record = found.view?.record;
    warnIfPartial(found);
    const keptUntil = await (await import('./job-kept.ts')).keptUntilOf(found, settings);
    if (json)
      printJson({
        ...found.summary,
        attempts: record && countAttempts(record),
        diagnosis: record?.diagnosis,
        keptUntil,
      });
    else print(statusText(found, keptUntil));
  });
}

function logs(id: string, second: string | undefined, { tail }: { tail: number }): Promise<void> {
  const { job, attempt } = jobAndAttempt(id, second);
  return withJobs(async (jobs, settings, master) => {
    // Asked first, because Hadoop's own client spends minutes on a master that is down.
    const state = await master.stateOf(job).catch((cause) => {
      const next = 'Check the cluster with "mrbridge cluster status" or "mrbridge doctor".';
      throw new BridgeError('UNREACHABLE', `Logs stay on the workers, and the master does not answer. ${next}`, {
        cause,
      });
    });
    const record = (await jobs.recorded(job))?.view?.record;
    if (state === 'unknown' && !record) throw unknownJob(job);
    await showStderr(settings, master, { job, attempt, tailKib: tail, record });
  });
}

function kill(job: string): Promise<void> {
  return withJobs(async (jobs, settings, master) =>
    killJob(settings, master, job, (await jobs.recorded(job)) !== undefined),
  );
}

function forget(job: string): Promise<void> {
  return withJobs(async (jobs, settings, master) =>
    (await import('./job-kept.ts')).forgetJob(job, jobs, settings, master),
  );
}

function report(job: string, { json, html }: JsonOption & { html?: string }): Promise<void> {
  return withJobs(async (jobs) => {
    const found = await jobs.find(job);
    if (!found.view) {
      const next = 'Start the daemon with "mrbridge daemon start" before the next job.';
      throw new BridgeError('NOT_FOUND', `The journal has no record of ${job} (${found.summary.state}). ${next}`);
    }
    warnIfPartial(found);
    if (json) return printJson(found.view);
    if (html === undefined) return print(textReport(found.view));
    const stylesheet = readFileSync(packagePath('dist', 'dashboard', 'dashboard.css'), 'utf8');
    writeFileSync(html, htmlReport(found.view, stylesheet));
    say(`Wrote ${html}`);
  });
}

export function addJobCommands(program: Command): void {
  const job = program.command('job').description('list, inspect, mend and kill jobs');
  job.addHelpText('after', examples('list', `logs ${JOB}`, `report ${JOB} --html report.html`));
  job
    .command('list')
    .description('list the latest jobs')
    .option('-n, --limit <count>', 'how many', wholeNumber(1, 1_000_000), 20)
    .option('--json', 'print JSON')
    .addHelpText('after', examples('list', 'list --limit 100 --json'))
    .action(list);
  job
    .command('status')
    .description("show a job's state and progress, and why it failed")
    .argument('<job>', 'the job id', jobId)
    .option('--json', 'print JSON')
    .addHelpText('after', examples(`status ${JOB}`))
    .action(status);
  job
    .command('logs')
    .description("show the stderr of one attempt, or of all of a job's attempts, failed ones first")
    .argument('<job-or-attempt>', 'a job id or an attempt id')
    .argument('[attempt]', "one of that job's attempts, in full or as m_000003_0")
    .option('--tail <KiB>', 'how much to show of the end of each log', wholeNumber(1, 262_144), 1024)
    .addHelpText('after', examples(`logs ${JOB}`, `logs ${JOB} r_000000_0`, `logs ${ATTEMPT} --tail 4`))
    .action(logs);
  job
    .command('kill')
    .description('kill a job and wait for it to end')
    .argument('<job>', 'the job id', jobId)
    .addHelpText('after', examples(`kill ${JOB}`))
    .action(kill);
  job
    .command('report')
    .description("say where a job's time went and what to change")
    .argument('<job>', 'the job id', jobId)
    .option('--json', 'print JSON')
    .addOption(new Option('--html <file>', 'write one self-contained page, with charts').conflicts('json'))
    .addHelpText('after', examples(`report ${JOB}`, `report ${JOB} --html report.html`))
    .action(report);
  addDebugCommands(job);
  job
    .command('forget')
    .description("free a job's kept map output")
    .argument('<job>', 'the job id', jobId)
    .addHelpText('after', examples(`forget ${JOB}`))
    .action(forget);
}
