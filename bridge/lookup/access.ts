import { connectMaster } from '../config/hadoop.ts';
import type { Settings } from '../config/schema.ts';
import { loadClusterSettings } from '../config/settings.ts';
import type { Master } from '../hadoop/master.ts';
import { DirectRecords } from './direct-records.ts';
import { JobSource } from './job-source.ts';

/** The ways to one cluster's jobs. */
export interface JobAccess {
  home: string;
  settings: Settings;
  master: Master;
  jobs: JobSource;
  say(line: string): void;
}

export function accessJobs(home: string, say: (line: string) => void): JobAccess {
  const settings = loadClusterSettings(home);
  const master = connectMaster(settings);
  const direct = new DirectRecords(home, settings, master, say);
  return { home, settings, master, say, jobs: new JobSource({ home, settings, master, direct, warn: say }) };
}
