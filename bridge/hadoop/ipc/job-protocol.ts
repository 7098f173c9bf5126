import type { Address } from '../../base/address.ts';
import { IpcClient } from './client.ts';
import { encodeHeader } from './connection-header.ts';
import { writeJobIdArgument } from './ids.ts';
import { JOB_STATUS, JOB_STATUSES, type JobState, type JobStatus } from './job-status.ts';
import { beginCall, valueOrRefusal } from './messages.ts';
import { NULL, readObject } from './object-writable.ts';

export type { JobState } from './job-status.ts';

export const JOB_PROTOCOL = 'org.apache.hadoop.mapred.JobSubmissionProtocol';

/** Three calls of JobSubmissionProtocol, the same in 0.20.205 and 1.2.1. A Java exception becomes REFUSED. */
export class JobTrackerClient {
  readonly #client: IpcClient;

  constructor(address: Address, user: string) {
    this.#client = new IpcClient(address, encodeHeader(JOB_PROTOCOL, user));
  }

  /** Resolves with undefined if the JobTracker does not know the job. */
  async jobState(jobId: string, signal: AbortSignal): Promise<JobState | undefined> {
    const reply = await this.#client.call(jobCall('getJobStatus', jobId), signal);
    const status = valueOrRefusal(reply, `report on ${jobId}`, (reader) =>
      readObject<JobStatus | undefined>(reader, JOB_STATUS, NULL),
    );
    return status?.state;
  }

  /** The ids of the jobs that are being prepared or are running. */
  async unfinishedJobs(signal: AbortSignal): Promise<string[]> {
    const reply = await this.#client.call(beginCall('jobsToComplete', 0).finish(), signal);
    return valueOrRefusal(reply, 'list its jobs', (reader) => readObject(reader, JOB_STATUSES)).map(({ job }) => job);
  }

  /** Resolves once the kill is accepted, before the job has ended. The JobTracker ignores an unknown job. */
  async killJob(jobId: string, signal: AbortSignal): Promise<void> {
    const reply = await this.#client.call(jobCall('killJob', jobId), signal);
    valueOrRefusal(reply, `kill ${jobId}`, (reader) => readObject(reader, NULL));
  }

  close(): void {
    this.#client.close();
  }
}

function jobCall(method: string, jobId: string): Buffer {
  return writeJobIdArgument(beginCall(method, 1), jobId).finish();
}
