// ConnectionHeader: text protocol | boolean has user | utf user | boolean has real user | utf real user, if so

import { readStart } from './reader.ts';
import { Writer } from './writer.ts';

export function encodeHeader(protocol: string, user: string): Buffer {
  return new Writer().text(protocol).boolean(true).utf(user).boolean(false).finish();
}

export function protocolOf(header: Buffer): string {
  return readStart(header, (reader) => reader.text());
}
