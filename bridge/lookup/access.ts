import { connectMaster } from '../config/hadoop.ts';
import { loadClusterSettings } from '../config/settings.ts';
import { type ClusterAccess, DirectRecords } from './direct-records.ts';
import { JobSource } from './job-source.ts';

/** The ways to one cluster's jobs. */
export interface JobAccess extends ClusterAccess {
  jobs: JobSource;
}

export function accessJobs(home: string, say: (line: string) => void): JobAccess {
  const settings = loadClusterSettings(home);
  const cluster = { home, settings, master: connectMaster(settings), say };
  const direct = new DirectRecords(cluster);
  return { ...cluster, jobs: new JobSource({ ...cluster, direct }) };
}
