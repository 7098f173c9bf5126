import { KIB } from '../../base/units.ts';
import type { JobConf } from './job-conf.ts';

/** A stage's own property replaces the one for both. */
export function jvmOptionsProperty(conf: JobConf, stage: 'map' | 'reduce'): string {
  const [own, shared] = [`mapred.${stage}.child.java.opts`, 'mapred.child.java.opts'];
  return conf.get(own) === undefined && conf.get(shared) !== undefined ? shared : own;
}

/** The job's own options for the JVMs of one stage. */
export function jvmOptions(conf: JobConf, stage: 'map' | 'reduce'): string {
  return conf.get(jvmOptionsProperty(conf, stage)) ?? '';
}

/** By the last -Xmx, in the site's options or the job's. */
export function namedHeapBytes(conf: JobConf, stage: 'map' | 'reduce'): number | undefined {
  const options = `${conf.get(`mapreduce.admin.${stage}.child.java.opts`) ?? ''} ${jvmOptions(conf, stage)}`;
  const [, size, unit = ''] = [...options.matchAll(/-Xmx(\d+)([kmg])?/gi)].at(-1) ?? [];
  return size ? Number(size) * KIB ** ['', 'k', 'm', 'g'].indexOf(unit.toLowerCase()) : undefined;
}
