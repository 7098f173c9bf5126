// What follows the call id, in each direction:
//
//   call    utf method | int argument count | one ObjectWritable per argument
//   reply   int 0 | ObjectWritable                   success
//           int 1 | string class | string message    the call failed
//           int -1 | string class | string message   the connection failed

import { expectName } from './object-writable.ts';
import { malformed, type Reader, readStart } from './reader.ts';
import { Writer } from './writer.ts';

const SUCCESS = 0;
const ERROR = 1;
const FATAL = -1;

export interface RemoteFailure {
  className: string;
  message: string;
  fatal: boolean;
}

export function methodOf(call: Buffer): string {
  return readStart(call, (reader) => reader.utf());
}

export function beginCall(method: string, argumentCount: number): Writer {
  return new Writer().utf(method).int(argumentCount);
}

/** Reads up to the first argument. */
export function expectCall(reader: Reader, method: string, argumentCount: number): void {
  expectName(reader, method);
  const count = reader.int();
  if (count !== argumentCount) throw malformed(`${method} takes ${argumentCount} arguments, not ${count}`);
}

export function beginReply(): Writer {
  return new Writer().int(SUCCESS);
}

/** A reply that a Hadoop client throws as a RemoteException. */
export function errorReply(className: string, message: string): Buffer {
  return new Writer().int(ERROR).string(className).string(message).finish();
}

/** Reads a failed reply to its end, or a successful one up to its value. */
export function readFailure(reader: Reader): RemoteFailure | undefined {
  const status = reader.int();
  if (status === SUCCESS) return undefined;
  if (status !== ERROR && status !== FATAL) throw malformed(`${status} is not a reply status`);
  return { className: reader.string(), message: reader.string(), fatal: status === FATAL };
}

/** Hadoop sends a whole stack trace as the message; its first line is the part for people. */
export function summarise({ className, message }: RemoteFailure): string {
  return message.split('\n', 1)[0] || className;
}
