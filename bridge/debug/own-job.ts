import type { Settings } from '../config/schema.ts';
import { loadClusterSettings, withJobProperties } from '../config/settings.ts';
import { JobConf } from '../hadoop/conf/job-conf.ts';
import { familyOf } from '../hadoop/versions.ts';
import type { JobSpec } from '../job/job-spec.ts';
import { type SavedJob, SavedJobs } from '../rerun/saved-job.ts';

export interface OwnJob {
  saved: SavedJob;
  spec: JobSpec;
  /** With the job's own laid over them. */
  settings: Settings;
}

/** A job that this user submitted from this home. */
export function ownJob(home: string, job: string): OwnJob {
  const cluster = loadClusterSettings(home);
  const saved = new SavedJobs(home).get(job);
  const { args, cwd, files } = saved;
  const profile = { version: cluster['hadoop.version'], family: familyOf(cluster) };
  const conf = new JobConf(Object.entries(saved.conf), profile.family);
  const spec = { args, cwd, files, conf, profile, output: conf.get('mapred.output.dir') ?? '' };
  return { saved, spec, settings: withJobProperties(cluster, conf.properties) };
}
