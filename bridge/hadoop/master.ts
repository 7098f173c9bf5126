import { parseAddress } from '../base/address.ts';
import { getText } from '../base/http.ts';
import { withDeadline } from '../base/waiting.ts';
import { JobTrackerClient } from './ipc/job-protocol.ts';

export type JobEnd = 'succeeded' | 'failed' | 'killed';
/** `unknown` is a job that the master has never heard of, or has lost in a restart. */
export type JobState = 'running' | JobEnd | 'unknown';

/** The JobTracker or the ResourceManager, asked without a JVM. */
export interface Master {
  stateOf(job: string): Promise<JobState>;
  unfinishedJobs(): Promise<string[]>;
  close(): void;
}

const ANSWER_MS = 10_000;

export function jobTrackerMaster(address: string, user: string): Master {
  const client = new JobTrackerClient(parseAddress(address), user);
  return {
    async stateOf(job) {
      const state = await withDeadline(ANSWER_MS, undefined, (signal) => client.jobState(job, signal));
      return state === 'prep' ? 'running' : (state ?? 'unknown');
    },
    unfinishedJobs: () => withDeadline(ANSWER_MS, undefined, (signal) => client.unfinishedJobs(signal)),
    close: () => client.close(),
  };
}

interface Application {
  id: string;
  finalStatus: string;
}

export function resourceManagerMaster(url: string): Master {
  const get = async <T>(path: string): Promise<T | undefined> => {
    const text = await getText(new URL(`/ws/v1/cluster/apps${path}`, url), ANSWER_MS);
    return text === undefined ? undefined : JSON.parse(text);
  };
  const ends: Record<string, JobEnd> = { SUCCEEDED: 'succeeded', FAILED: 'failed', KILLED: 'killed' };
  return {
    async stateOf(job) {
      const found = await get<{ app: Application }>(`/${job.replace('job_', 'application_')}`);
      return found ? (ends[found.app.finalStatus] ?? 'running') : 'unknown';
    },
    async unfinishedJobs() {
      const found = await get<{ apps?: { app?: Application[] } }>('?finalStatus=UNDEFINED');
      return (found?.apps?.app ?? []).map(({ id }) => id.replace('application_', 'job_'));
    },
    close() {},
  };
}
