import { BridgeError } from '../base/errors.ts';
import type { Settings } from '../config/schema.ts';
import { attemptsOnNode, nodeManagers } from '../hadoop/node-managers.ts';
import { clientCommand, prepareToolkit } from '../hadoop/toolkit.ts';
import { profileOf } from '../hadoop/versions.ts';
import type { AttemptState } from '../history/job-record.ts';
import { say } from './terminal.ts';

export interface Attempt {
  attempt: string;
  state?: AttemptState;
  /** The web address of its worker, if Hadoop has said. */
  web?: string;
}

export interface AttemptLocations {
  attempts: Attempt[];
  /** Where to look for an attempt whose own worker is not known. */
  workers: string[];
}

const ANSWER_MS = 120_000;
const STATES: Record<string, AttemptState> = {
  RUNNING: 'running',
  SUCCEEDED: 'succeeded',
  FAILED: 'failed',
  TIPFAILED: 'failed',
  KILLED: 'killed',
};

/** JobAttempts.java answers. */
async function askJobTracker(settings: Settings, job: string): Promise<AttemptLocations> {
  const { execa } = await import('execa');
  const toolkit = await prepareToolkit(profileOf(settings['hadoop.version']), say);
  const [java, ...flags] = clientCommand(toolkit, settings['hadoop.conf']);
  const run = await execa(java, [...flags, 'org.mrbridge.JobAttempts', job], { timeout: ANSWER_MS, reject: false });
  const forms = run.stdout.split('\n').map((line) => Object.fromEntries(new URLSearchParams(line)));
  const fault = forms.find(({ error }) => error)?.error ?? (run.failed ? run.stderr || 'no answer' : undefined);
  if (fault) throw new BridgeError('UNREACHABLE', `The JobTracker did not list the attempts of ${job}: ${fault}`);
  const webOf = ({ web }: Record<string, string>): string | undefined => (/^https?:/.test(web) ? web : undefined);
  return {
    attempts: forms
      .filter(({ attempt }) => attempt)
      .map((form) => ({ attempt: form.attempt, state: STATES[form.status], web: webOf(form) })),
    workers: [...new Set(forms.flatMap((form) => webOf(form) ?? []))],
  };
}

/** Completion events go with the application master, unless there is a history server. The nodes keep the logs. */
async function askNodeManagers(settings: Settings, job: string): Promise<AttemptLocations> {
  const attempts: Attempt[] = [];
  const ask = async (web: string): Promise<void> => {
    try {
      for await (const { attempt } of attemptsOnNode(web, job)) attempts.push({ attempt, web });
    } catch {
      say(`The worker at ${new URL(web).host} does not answer, so its attempts are missing.`);
    }
  };
  await Promise.all((await nodeManagers(settings['resourcemanager.url'])).map(ask));
  return { attempts, workers: [] };
}

/** A job's attempts and where their logs are, from Hadoop alone. */
export function locateAttempts(settings: Settings, job: string): Promise<AttemptLocations> {
  return (profileOf(settings['hadoop.version']).family === 'classic' ? askJobTracker : askNodeManagers)(settings, job);
}
