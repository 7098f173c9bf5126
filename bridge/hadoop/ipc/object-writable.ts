// ObjectWritable wraps every argument and return value in the name of its declared class:
//
//   primitive, String   utf declared class | value
//   Writable            utf declared class | utf actual class | fields
//   array               utf "[L<class>;"   | int count | one ObjectWritable per item
//   null, void          utf "…Writable"    | utf "…NullInstance" | utf declared class

import { malformed, quote, type Reader } from './reader.ts';
import type { Writer } from './writer.ts';

const WRITABLE = 'org.apache.hadoop.io.Writable';
const NULL_INSTANCE = 'org.apache.hadoop.io.ObjectWritable$NullInstance';

/** A Java type as ObjectWritable frames it. */
export interface ObjectType<Value> {
  readonly className: string;
  /** Reads what follows the declared class. */
  read(reader: Reader): Value;
}

export const BOOLEAN: ObjectType<boolean> = { className: 'boolean', read: (reader) => reader.boolean() };
export const SHORT: ObjectType<number> = { className: 'short', read: (reader) => reader.short() };
export const INT: ObjectType<number> = { className: 'int', read: (reader) => reader.int() };
export const LONG: ObjectType<number> = { className: 'long', read: (reader) => reader.long() };
export const STRING: ObjectType<string> = { className: 'java.lang.String', read: (reader) => reader.utf() };

export const NULL: ObjectType<undefined> = {
  className: WRITABLE,
  read(reader) {
    expectName(reader, NULL_INSTANCE);
    reader.utf();
    return undefined;
  },
};

export function writableType<Value>(className: string, readFields: (reader: Reader) => Value): ObjectType<Value> {
  return {
    className,
    read(reader) {
      expectName(reader, className);
      return readFields(reader);
    },
  };
}

export function arrayType<Item>(item: ObjectType<Item>): ObjectType<Item[]> {
  return {
    className: `[L${item.className};`,
    read: (reader) => reader.list(reader.int(), () => readObject(reader, item), item.className.length),
  };
}

/** Reads a value of one of these types. The caller's types set the depth of nesting; the wire cannot. */
export function readObject<Value>(reader: Reader, ...types: ObjectType<Value>[]): Value {
  const declared = reader.utf();
  const type = types.find(({ className }) => className === declared);
  if (type === undefined) throw malformed(`a value of class ${quote(declared)} does not belong here`);
  return type.read(reader);
}

/** Writes what precedes the fields of a Writable. */
export function beginWritable(writer: Writer, className: string): Writer {
  return writer.utf(className).utf(className);
}

export function expectName(reader: Reader, expected: string): void {
  const found = reader.utf();
  if (found !== expected) throw malformed(`expected ${quote(expected)} but found ${quote(found)}`);
}
