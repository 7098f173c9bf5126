import { deepStrictEqual } from 'node:assert/strict';
import { Writable } from 'node:stream';
import { mock } from 'node:test';
import test from 'ava';
import fc from 'fast-check';
import { type Message, MessageWriter, readMessages } from '../../../bridge/agent/pipe/pipe.ts';
import { Kind } from '../../../bridge/agent/pipe/protocol.ts';
import { hasCode } from '../../../bridge/base/errors.ts';
import { arriving, chunkSizes, cut, listOf, seeded } from '../records/records.ts';

function recorder(): { writer: MessageWriter; written(): Buffer } {
  const chunks: Buffer[] = [];
  const pipe = new Writable({
    write(chunk, _encoding, done) {
      chunks.push(Buffer.from(chunk));
      done();
    },
  });
  return { writer: new MessageWriter(pipe), written: () => Buffer.concat(chunks) };
}

/** Everything that was read before the pipe ended. */
async function piecesIn(chunks: Buffer[]): Promise<(Message & { last: boolean })[]> {
  const pieces = [];
  try {
    for await (const piece of readMessages(arriving(chunks))) pieces.push(piece);
  } catch (error) {
    if (!hasCode(error, 'UNREACHABLE')) throw error;
  }
  return pieces;
}

test('messages survive a pipe that cuts them anywhere, and only record data comes in pieces', async (t) => {
  const message = fc.tuple(fc.constantFrom<number>(...Object.values(Kind)), fc.uint8Array({ maxLength: 40 }));
  const property = fc.asyncProperty(listOf(message, 8), chunkSizes(1, 30), async (messages, sizes) => {
    const { writer, written } = recorder();
    for (const [kind, payload] of messages) await writer.send(kind, Buffer.from(payload));
    const read: [number, Uint8Array][] = [];
    let held: number[] = [];
    for (const { kind, payload, last } of await piecesIn(cut(written(), sizes))) {
      if (!last && kind !== Kind.DATA && kind !== Kind.COMBINED) throw new Error(`kind ${kind} came in pieces`);
      held.push(...payload);
      if (!last) continue;
      read.push([kind, Uint8Array.from(held)]);
      held = [];
    }
    deepStrictEqual(read, messages);
  });
  await t.notThrowsAsync(fc.assert(property, seeded(100)));
});

test('a form travels behind a kind and a length', async (t) => {
  const { writer, written } = recorder();
  await writer.send(Kind.REPLY, 'n=7');
  t.is(written().toString('latin1'), '\x0b\0\0\0\x03n=7');
});

test('a pipe that ends inside a COMMIT gives an error and no message', async (t) => {
  const messages = readMessages(arriving([Buffer.of(Kind.COMMIT, 0, 0, 0, 2, 97)]));
  await t.throwsAsync(messages.next(), { code: 'UNREACHABLE' });
});

test('a broken pipe fails a send', async (t) => {
  const pipe = new Writable({ write: (_chunk, _encoding, done) => done(new Error('EPIPE')) }).on('error', () => {});
  await t.throwsAsync(new MessageWriter(pipe).send(Kind.END), { message: 'EPIPE' });
});

test.serial('progress is reported each second while the agent is busy, and not afterwards', async (t) => {
  mock.timers.enable({ apis: ['setInterval'] });
  t.teardown(() => mock.timers.reset());
  const { writer, written } = recorder();
  const busy = writer.whileBusy(Promise.resolve('done'));
  mock.timers.tick(2500);
  t.is(await busy, 'done');
  mock.timers.tick(5000);
  await writer.send(Kind.END);
  t.deepEqual(
    (await piecesIn([written()])).map(({ kind }) => kind),
    [Kind.PROGRESS, Kind.PROGRESS, Kind.END],
  );
});
