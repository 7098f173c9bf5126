import type { JobConf } from '../../hadoop/conf/job-conf.ts';

/** KeyForm.java describes them. All but `opaque` sort as bytes. */
export type KeyForm = 'text' | 'bytes' | 'signed' | 'variable' | 'opaque';

const IO = 'org.apache.hadoop.io.';
const FORMS = new Map<string, KeyForm>([
  [`${IO}Text`, 'text'],
  [`${IO}BytesWritable`, 'bytes'],
  [`${IO}IntWritable`, 'signed'],
  [`${IO}LongWritable`, 'signed'],
  [`${IO}VIntWritable`, 'variable'],
  [`${IO}VLongWritable`, 'variable'],
]);
const WRITABLES = `${IO}serializer.WritableSerialization`;

export function mapOutputClass(conf: JobConf, part: 'key' | 'value'): string {
  const named = conf.get(`mapred.mapoutput.${part}.class`) ?? conf.get(`mapred.output.${part}.class`);
  return named?.trim() ?? `${IO}${part === 'key' ? 'LongWritable' : 'Text'}`;
}

/** Only Hadoop's own classes, written and compared in their own way, are known to sort as bytes. */
export function keyFormOf(conf: JobConf): KeyForm {
  const key = mapOutputClass(conf, 'key');
  const own = `${key}$Comparator`;
  const comparator = conf.get('mapred.output.key.comparator.class')?.trim() ?? own;
  const serialization = conf.get('io.serializations')?.split(',')[0].trim() ?? WRITABLES;
  return (comparator === own && serialization === WRITABLES && FORMS.get(key)) || 'opaque';
}
