import fc from 'fast-check';
import { anyByte, textOf } from './records.ts';

export interface Job {
  properties: [name: string, value: string][];
  reducers: number;
  /** What the mapper writes, one byte in each character. */
  output: string;
}

const LIB = 'org.apache.hadoop.mapred.lib';
const SEPARATORS = ['\t', '\t', ',', '.', ' ', '-', '::', 'ab', 'é', '→', '\ufffd'];
const ODD_NUMBERS = '007 7 -007 -7 010 10 0 00 -0 0.0 -0.0 1 1. 1.0 .5 -.5 0.5 . - 1e3 +5 5x 1.5.2 1.x --1'.split(' ');
/** Valid, cut short, overlong, out of range, and surrogates encoded whole, in a pair and in part. */
const UTF8 = 'c3a9 e28692 f09f9880 efbfbd c3 e286 f09f98 80 c080 e08080 f4908080 ff eda080 eda0bdedb880 edb0 ed'.split(
  ' ',
);

const digits = (maxLength: number) => fc.string({ unit: fc.constantFrom('0', '1', '5', '9'), minLength: 1, maxLength });
const decimal = fc
  .tuple(fc.constantFrom('', '', '-'), digits(3), fc.option(digits(3), { freq: 2 }))
  .map(([sign, whole, fraction]) => sign + Number(whole) + (fraction ? `.${fraction}` : ''));
const oddNumber = fc.oneof(
  fc.constantFrom(...ODD_NUMBERS, '', ' 5'),
  fc.string({ unit: fc.constantFrom(...'0019.-x\xe9'), maxLength: 5 }),
);
const oddText = fc.string({
  unit: fc.oneof(
    fc.constantFrom(...'ab:\0'),
    fc.constantFrom(...UTF8).map((hex) => textOf(Buffer.from(hex, 'hex'))),
    anyByte,
  ),
  maxLength: 4,
});
const FIELDS = [decimal, oddNumber, oddText, fc.oneof(decimal, oddNumber, oddText)];

const optional = <T>(value: fc.Arbitrary<T>) => fc.option(value, { freq: 2, nil: undefined });
const flags = fc.constantFrom('', '', 'n', 'n', 'r', 'nr', 'rn');
const position = (firstChar: number) =>
  fc
    .tuple(fc.constantFrom(1, 1, 2, 2, 3, 4, 0), fc.constantFrom('', '', '', '', `.${firstChar}`, '.2', '.5'), flags)
    .map((parts) => parts.join(''));
const keyOption = fc.oneof(
  fc.tuple(fc.integer({ min: 1, max: 3 }), flags).map(([field, flag]) => `-k${field},${field}${flag}`),
  fc
    .tuple(fc.constantFrom('-k', '-k '), position(1), optional(position(0)))
    .map(([option, begin, end]) => option + begin + (end ? `,${end}` : '')),
);
const word = fc.oneof(
  { weight: 4, arbitrary: keyOption },
  { weight: 1, arbitrary: fc.constantFrom('-n', '-r', '-nr', '-rn', '-u') },
);
const options = fc.option(
  fc.array(word, { minLength: 1, maxLength: 3 }).map((words) => words.join(' ')),
  { freq: 10, nil: undefined },
);
const usually = (name: string) => fc.constantFrom(name, name, name, name, undefined);

function outputOf(separator: string, field: fc.Arbitrary<string>): fc.Arbitrary<string> {
  const line = fc
    .tuple(fc.array(field, { minLength: 1, maxLength: 5 }), fc.constantFrom('\n', '\n', '\n', '\n', '\r\n', '\r', ''))
    .map(([fields, end]) => fields.join(textOf(Buffer.from(separator))) + end);
  return fc.array(line, { minLength: 8, maxLength: 12 }).map((lines) => lines.join(''));
}

export const anyJob: fc.Arbitrary<Job> = fc
  .tuple(fc.constantFrom(...SEPARATORS), fc.constantFrom(...FIELDS))
  .chain(([separator, field]) =>
    fc.record({
      reducers: fc.constantFrom(1, 2, 7, 1009, 2 ** 31 - 1),
      output: outputOf(separator, field),
      properties: fc
        .record({
          'stream.map.output.field.separator': fc.constantFrom(separator, separator, '\t'),
          'stream.num.map.output.key.fields': fc.constantFrom(
            undefined,
            '-1',
            '0',
            '2',
            '3',
            '4',
            '9',
            '0x2',
            ' 2',
            'two',
          ),
          'map.output.key.field.separator': usually(separator),
          'mapred.partitioner.class': usually(`${LIB}.KeyFieldBasedPartitioner`),
          'mapred.text.key.partitioner.options': options,
          'num.key.fields.for.partition': fc.oneof(
            { weight: 4, arbitrary: fc.constant(undefined) },
            { weight: 1, arbitrary: fc.constantFrom('0', '1', '2', 'x') },
          ),
          'mapred.output.key.comparator.class': usually(`${LIB}.KeyFieldBasedComparator`),
          'mapred.text.key.comparator.options': options,
        })
        .map((all) => Object.entries(all).filter((entry): entry is [string, string] => entry[1] !== undefined)),
    }),
  );
