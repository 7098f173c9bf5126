export { BridgeError, type ErrorCode } from './base/errors.ts';
export type { JobEvent, JobOptions, JobResult, Progress, ShuffleMode } from './job/events.ts';
export type { Counters, Diagnosis, JsonCounters } from './job/outcome.ts';
export { getJob, killJob, type LookupOptions, waitForJob } from './lookup/by-id.ts';
export type { JobStatus } from './lookup/job-status.ts';
export { runStreamingJob, submitStreamingJob } from './submit/run-job.ts';
