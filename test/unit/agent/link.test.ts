import { deepStrictEqual } from 'node:assert/strict';
import { Writable } from 'node:stream';
import { mock } from 'node:test';
import test from 'ava';
import fc from 'fast-check';
import { type Frame, fieldsOf, Kind, Outlet, readFrames } from '../../../bridge/agent/link.ts';
import { hasCode } from '../../../bridge/base/errors.ts';
import { arriving, chunkSizes, cut, listOf, seeded } from '../records/records.ts';

function recorder(): { outlet: Outlet; written(): Buffer } {
  const chunks: Buffer[] = [];
  const pipe = new Writable({
    write(chunk, _encoding, done) {
      chunks.push(Buffer.from(chunk));
      done();
    },
  });
  return { outlet: new Outlet(pipe), written: () => Buffer.concat(chunks) };
}

/** Everything that was read before the pipe ended. */
async function piecesIn(chunks: Buffer[]): Promise<(Frame & { last: boolean })[]> {
  const pieces = [];
  try {
    for await (const piece of readFrames(arriving(chunks))) pieces.push(piece);
  } catch (error) {
    if (!hasCode(error, 'UNREACHABLE')) throw error;
  }
  return pieces;
}

test('frames survive a pipe that cuts them anywhere, and only record data comes in pieces', async (t) => {
  const frame = fc.tuple(fc.constantFrom<number>(...Object.values(Kind)), fc.uint8Array({ maxLength: 40 }));
  const property = fc.asyncProperty(listOf(frame, 8), chunkSizes(1, 30), async (frames, sizes) => {
    const { outlet, written } = recorder();
    for (const [kind, payload] of frames) await outlet.send(kind, Buffer.from(payload));
    const read: [number, Uint8Array][] = [];
    let held: number[] = [];
    for (const { kind, payload, last } of await piecesIn(cut(written(), sizes))) {
      if (!last && kind !== Kind.DATA && kind !== Kind.COMBINED) throw new Error(`kind ${kind} came in pieces`);
      held.push(...payload);
      if (!last) continue;
      read.push([kind, Uint8Array.from(held)]);
      held = [];
    }
    deepStrictEqual(read, frames);
  });
  await t.notThrowsAsync(fc.assert(property, seeded(100)));
});

test('fields travel in form encoding behind a kind and a length', async (t) => {
  const { outlet, written } = recorder();
  await outlet.send(Kind.REPLY, { n: 7, text: 'é &=+\n' });
  t.is(written().toString('latin1'), '\x0b\0\0\0\x1cn=7&text=%C3%A9+%26%3D%2B%0A');
  const [frame] = await piecesIn([written()]);
  t.deepEqual(
    [...fieldsOf(frame)],
    [
      ['n', '7'],
      ['text', 'é &=+\n'],
    ],
  );
});

test('a pipe that ends inside a COMMIT gives an error and no frame', async (t) => {
  const frames = readFrames(arriving([Buffer.of(Kind.COMMIT, 0, 0, 0, 2, 97)]));
  await t.throwsAsync(frames.next(), { code: 'UNREACHABLE' });
});

test('a broken pipe fails a send', async (t) => {
  const pipe = new Writable({ write: (_chunk, _encoding, done) => done(new Error('EPIPE')) }).on('error', () => {});
  await t.throwsAsync(new Outlet(pipe).send(Kind.END), { message: 'EPIPE' });
});

test.serial('progress is reported each second while the agent is busy, and not afterwards', async (t) => {
  mock.timers.enable({ apis: ['setInterval'] });
  t.teardown(() => mock.timers.reset());
  const { outlet, written } = recorder();
  const busy = outlet.whileBusy(Promise.resolve('done'));
  mock.timers.tick(2500);
  t.is(await busy, 'done');
  mock.timers.tick(5000);
  await outlet.send(Kind.END);
  t.deepEqual(
    (await piecesIn([written()])).map(({ kind }) => kind),
    [Kind.PROGRESS, Kind.PROGRESS, Kind.END],
  );
});
