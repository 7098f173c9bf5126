import type { Command } from 'commander';
import { defaultHome } from '../../base/paths.ts';
import type { AttachOptions } from '../../cluster/attach/attach.ts';
import { adviceFor, type Change, pluginFits } from '../../cluster/attach/changes.ts';
import { anyFailed, type Finding } from '../../cluster/doctor/finding.ts';
import type { RunJob } from '../../cluster/doctor/probe-jobs.ts';
import { loadClusterSettings } from '../../config/settings.ts';
import { javaParts } from '../../hadoop/client/java-parts.ts';
import type { JobEvent } from '../../job/events.ts';
import type { JsonOption } from '../options.ts';
import { interruption, print, printJson, say, table } from '../output/terminal.ts';

/** A probe ends by itself within a minute, so one this old is waiting for a slot. */
const PROBE_MINUTES = 10;
const STATUS_WIDTH = 8;
const CHECK_WIDTH = 14;

function formatChange({ name, where, why, steps, undo }: Change, index: number): string {
  const items = (texts: string[]): string[] => texts.map((text) => `   - ${text.replace(/\n(?=.)/g, '\n       ')}`);
  return [`${index + 1}. ${name}, on ${where}`, `   ${why}`, ...items(steps), '   To undo:', ...items(undo)].join('\n');
}

function formatFinding(finding: Finding): string {
  const lines = finding.status === 'ok' ? finding.detail : `${finding.detail}\n${finding.remedy}`;
  const indented = lines.replaceAll('\n', `\n${' '.repeat(STATUS_WIDTH + CHECK_WIDTH)}`);
  return finding.status.padEnd(STATUS_WIDTH) + finding.check.padEnd(CHECK_WIDTH) + indented;
}

async function runAttach({ json, ...options }: AttachOptions & JsonOption): Promise<void> {
  const home = defaultHome();
  const { attach } = await import('../../cluster/attach/attach.ts');
  const { conf, site, settings, notes } = await attach(home, options);
  const missingPluginApi = pluginFits(conf) ? await site?.helper.ask('missingApi', { about: 'plugin' }) : undefined;
  const { pluginJar } = javaParts(conf.family);
  const advice = adviceFor({ conf, home, pluginJar, missingPluginApi, settings: loadClusterSettings(home) });
  advice.notes.unshift(...notes);
  if (json) return printJson({ home, settings, ...advice });
  const paragraphs = [
    `${home} is attached. Nothing on the cluster was changed.`,
    table(Object.entries(settings)),
    'Jobs need a way to Kafka from the workers; "mrbridge doctor" checks that and the rest.\n' +
      'The control plane is optional. To add it, make these changes in order.',
    ...advice.notes,
    ...advice.changes.map(formatChange),
  ];
  print(paragraphs.join('\n\n'));
}

/** Runs probe jobs quietly, each until it ends, is overdue or is interrupted. */
async function jobRunner(home: string): Promise<RunJob> {
  const { runStreamingJob } = await import('../../submit/run-job.ts');
  const stop = new AbortController();
  return async (args) => {
    interruption().addEventListener('abort', () => stop.abort());
    const overdue = {
      cause: `The probe job did not end in ${PROBE_MINUTES} minutes.`,
      nextStep: 'Check that the workers are alive, and try again when they have free slots.',
    };
    const timer = setTimeout(() => stop.abort(overdue), PROBE_MINUTES * 60_000);
    let fallback: string | undefined;
    const onEvent = (event: JobEvent): void => {
      if (event.type === 'planned' && event.shuffle === 'stock') fallback = event.reason;
    };
    const result = await runStreamingJob(args, { home, signal: stop.signal, onEvent }).finally(() =>
      clearTimeout(timer),
    );
    if (fallback) {
      const cause = `The probe job ran on Hadoop's own shuffle: ${fallback}.`;
      return { state: 'failed', diagnosis: { cause, nextStep: 'Every job will do so until that is changed.' } };
    }
    return stop.signal.reason === overdue ? { ...result, diagnosis: overdue } : result;
  };
}

async function runDoctor({ json, jobs }: JsonOption & { jobs: boolean }): Promise<void> {
  const home = defaultHome();
  const settings = loadClusterSettings(home);
  const { examine } = await import('../../cluster/doctor/doctor.ts');
  const findings: Finding[] = [];
  for await (const finding of examine({ settings, say, runJob: jobs ? await jobRunner(home) : undefined })) {
    findings.push(finding);
    if (!json) print(formatFinding(finding));
  }
  if (json) printJson({ healthy: !anyFailed(findings), findings });
  process.exitCode = anyFailed(findings) ? 1 : 0;
}

export function addAttachCommands(program: Command): void {
  program
    .command('attach')
    .description('use a cluster that is already running, and print what its control plane would need')
    .requiredOption('--kafka <host:port,...>', 'Kafka brokers that this machine and the workers can reach')
    .option('--conf <directory>', "a client's configuration (default: HADOOP_CONF_DIR, or what hadoop reads)")
    .option('--hadoop <command>', "the site's hadoop (default: on the PATH, or in HADOOP_HOME)")
    .option('--streaming-jar <file>', "the site's Streaming jar (default: near that command)")
    .option('--hdfs <uri>', "the HDFS for the bridge's folder, with or without that (default: where /tmp is)")
    .option('--id <name>', "names the cluster's topics; the same for all its users (default: derived from its HDFS)")
    .option('--daemon <host:port>', "the daemon's address, if it is not on this machine")
    .option('--json', 'print JSON')
    .addHelpText('after', '\nExample:\n  mrbridge attach --kafka broker1:9092,broker2:9092')
    .action(runAttach);
  program
    .command('doctor')
    .description('check the cluster and its workers; exit 1 if anything fails')
    .option(
      '--no-jobs',
      'run no probe job; on Hadoop 0.20 and 1.x, any job is a risk to a worker without the kill guard',
    )
    .option('--json', 'print JSON')
    .addHelpText('after', '\nExample:\n  mrbridge doctor')
    .action(runDoctor);
}
