import type { JobConf } from '../../clients/hadoop/job-conf.ts';
import { KeyFieldOrder } from './key-field-order.ts';
import { type KeySpec, leadingFields, parseKeySpecs } from './key-specs.ts';
import { Splitter } from './lines.ts';
import { hashPartitioner, keyFieldPartitioner, type Partitioner } from './partition.ts';

/** How one job's settings say that its records are split, partitioned, ordered and joined. */
export interface Dialect {
  mapOutput: Splitter;
  /** A combiner is a reducer to Streaming, so its lines follow the reduce settings. */
  combinerOutput: Splitter;
  reduceInputSeparator: Buffer;
  partition: Partitioner;
  /** Undefined for plain byte order. */
  order: KeyFieldOrder | undefined;
}

/** Hadoop 3 has each key-field class in two packages. */
export const KEY_FIELD_PARTITIONER =
  /^org\.apache\.hadoop\.(mapred\.lib|mapreduce\.lib\.partition)\.KeyFieldBasedPartitioner$/;
export const KEY_FIELD_COMPARATOR =
  /^org\.apache\.hadoop\.(mapred\.lib|mapreduce\.lib\.partition)\.KeyFieldBasedComparator$/;

/** Undefined unless the job names KeyFieldBasedPartitioner. */
export function partitionerSpecs(conf: JobConf): KeySpec[] | undefined {
  if (!KEY_FIELD_PARTITIONER.test(conf.get('mapred.partitioner.class') ?? '')) return undefined;
  if (conf.get('num.key.fields.for.partition')) return leadingFields(conf.int('num.key.fields.for.partition', 0));
  return parseKeySpecs(conf.get('mapred.text.key.partitioner.options'));
}

/** Undefined unless the job names KeyFieldBasedComparator. */
export function comparatorSpecs(conf: JobConf): KeySpec[] | undefined {
  if (!KEY_FIELD_COMPARATOR.test(conf.get('mapred.output.key.comparator.class') ?? '')) return undefined;
  return parseKeySpecs(conf.get('mapred.text.key.comparator.options'));
}

export function dialectOf(conf: JobConf, buckets: number): Dialect {
  const separator = (name: string): string => conf.get(name) ?? '\t';
  const splitter = (stage: string): Splitter =>
    new Splitter(
      separator(`stream.${stage}.output.field.separator`),
      conf.int(`stream.num.${stage}.output.key.fields`, 1),
    );
  const fieldSeparator = separator('map.output.key.field.separator');
  const partitionBy = partitionerSpecs(conf);
  const orderBy = comparatorSpecs(conf);
  return {
    mapOutput: splitter('map'),
    combinerOutput: splitter('reduce'),
    reduceInputSeparator: Buffer.from(separator('stream.reduce.input.field.separator')),
    partition: partitionBy ? keyFieldPartitioner(buckets, partitionBy, fieldSeparator) : hashPartitioner(buckets),
    order: orderBy?.length ? new KeyFieldOrder(orderBy, fieldSeparator) : undefined,
  };
}
