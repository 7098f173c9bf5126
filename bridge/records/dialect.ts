import type { JobConf } from '../hadoop/conf/job-conf.ts';
import { Splitter } from './format/lines.ts';
import { KeyFieldOrder } from './keys/key-field-order.ts';
import { type KeySpec, leadingFields, parseKeySpecs } from './keys/key-specs.ts';
import { hashPartitioner, keyFieldPartitioner, type Partitioner } from './keys/partition.ts';

/** How one job's settings say that its records are split, partitioned, ordered and joined. */
export interface Dialect {
  mapOutput: Splitter;
  /** A combiner is a reducer to Streaming, so its lines follow the reduce settings. */
  combinerOutput: Splitter;
  reduceInputSeparator: Buffer;
  partition: Partitioner;
  /** The parts of a key that choose its reducer, if those are not all of it. */
  partitionFields: { specs: KeySpec[]; separator: string } | undefined;
  /** Undefined for plain byte order. */
  order: KeyFieldOrder | undefined;
}

export const KEY_FIELD_PARTITIONER = /^org\.apache\.hadoop\.mapred\.lib\.KeyFieldBasedPartitioner$/;
export const KEY_FIELD_COMPARATOR =
  /^org\.apache\.hadoop\.(mapred\.lib|mapreduce\.lib\.partition)\.KeyFieldBasedComparator$/;

/** The properties that the job's comparator reads. Hadoop 1.2.1 has the newer class too, and it knows only the new names. */
export function comparatorProperties(conf: JobConf): { options: string; separator: string } {
  return conf.get('mapred.output.key.comparator.class')?.startsWith('org.apache.hadoop.mapreduce.')
    ? { options: 'mapreduce.partition.keycomparator.options', separator: 'mapreduce.map.output.key.field.separator' }
    : { options: 'mapred.text.key.comparator.options', separator: 'map.output.key.field.separator' };
}

/** Undefined unless the job names KeyFieldBasedPartitioner. */
export function partitionerSpecs(conf: JobConf): KeySpec[] | undefined {
  if (!KEY_FIELD_PARTITIONER.test(conf.get('mapred.partitioner.class') ?? '')) return undefined;
  if (conf.get('num.key.fields.for.partition')) return leadingFields(conf.int('num.key.fields.for.partition', 0));
  return parseKeySpecs(conf.get('mapred.text.key.partitioner.options'));
}

export function partitionsByFields(conf: JobConf): boolean {
  const fields = conf.get('num.key.fields.for.partition') ?? conf.get('mapred.text.key.partitioner.options');
  return fields !== undefined && KEY_FIELD_PARTITIONER.test(conf.get('mapred.partitioner.class') ?? '');
}

/** Undefined unless the job names KeyFieldBasedComparator. */
export function comparatorSpecs(conf: JobConf): KeySpec[] | undefined {
  if (!KEY_FIELD_COMPARATOR.test(conf.get('mapred.output.key.comparator.class') ?? '')) return undefined;
  return parseKeySpecs(conf.get(comparatorProperties(conf).options));
}

export function splitterOf(conf: JobConf, stage: 'map' | 'reduce'): Splitter {
  const separator = conf.get(`stream.${stage}.output.field.separator`) ?? '\t';
  return new Splitter(separator, conf.int(`stream.num.${stage}.output.key.fields`, 1));
}

export function dialectOf(conf: JobConf, buckets: number): Dialect {
  const separator = (name: string): string => conf.get(name) ?? '\t';
  const fieldSeparator = separator('map.output.key.field.separator');
  const partitionBy = partitionerSpecs(conf);
  const orderBy = comparatorSpecs(conf);
  return {
    mapOutput: splitterOf(conf, 'map'),
    combinerOutput: splitterOf(conf, 'reduce'),
    reduceInputSeparator: Buffer.from(separator('stream.reduce.input.field.separator')),
    partition: partitionBy ? keyFieldPartitioner(buckets, partitionBy, fieldSeparator) : hashPartitioner(buckets),
    partitionFields: partitionBy?.length ? { specs: partitionBy, separator: fieldSeparator } : undefined,
    order: orderBy?.length ? new KeyFieldOrder(orderBy, separator(comparatorProperties(conf).separator)) : undefined,
  };
}
