export { BridgeError, type ErrorCode } from './base/errors.ts';
export type { Counters, Diagnosis, JobEvent, JobOptions, JobResult, Progress, ShuffleMode } from './submit/events.ts';
export { runStreamingJob } from './submit/run-job.ts';
