import { KIB } from '../../base/units.ts';
import type { JobConf } from './job-conf.ts';

/** The job's own options for the JVMs of one stage. */
export function jvmOptions(conf: JobConf, stage: 'map' | 'reduce'): string {
  return conf.get(`mapred.${stage}.child.java.opts`) ?? conf.get('mapred.child.java.opts') ?? '';
}

/** By the last -Xmx, in the site's options or the job's. */
export function namedHeapBytes(conf: JobConf, stage: 'map' | 'reduce'): number | undefined {
  const options = `${conf.get(`mapreduce.admin.${stage}.child.java.opts`) ?? ''} ${jvmOptions(conf, stage)}`;
  const [, size, unit = ''] = [...options.matchAll(/-Xmx(\d+)([kmg])?/gi)].at(-1) ?? [];
  return size ? Number(size) * KIB ** ['', 'k', 'm', 'g'].indexOf(unit.toLowerCase()) : undefined;
}
