import type { JobConf } from '../../hadoop/conf/job-conf.ts';

/** Where Hadoop's own reducer would spill. The worker has set the property to the task's folder on each of its disks. */
export function localFolders(conf: JobConf, scratch: string): string[] {
  const named = conf.get('mapred.local.dir')?.split(',') ?? [];
  const folders = named.map((folder) => folder.trim().replace(/^file:(\/\/)?/, '')).filter(Boolean);
  return folders.length > 0 ? folders : [scratch];
}
