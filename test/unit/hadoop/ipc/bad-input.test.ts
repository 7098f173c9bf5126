import test from 'ava';
import fc from 'fast-check';
import { hasCode } from '../../../../bridge/base/errors.ts';
import { protocolOf } from '../../../../bridge/hadoop/ipc/connection-header.ts';
import { ReplySplitter } from '../../../../bridge/hadoop/ipc/reply-splitter.ts';
import {
  decodeEventsCall,
  decodeHeartbeat,
  decodeHeartbeatReply,
  decodeVersionReply,
  methodOf,
  withInterval,
} from '../../../../bridge/hadoop/ipc/tracker-protocol.ts';
import { damaged, SEED } from './damage.ts';
import { int, RELEASES, repliesOf, samples } from './samples.ts';

function split(chunks: Buffer[]): [number, Buffer][] {
  const splitter = new ReplySplitter();
  const replies: [number, Buffer][] = [];
  for (const chunk of chunks) {
    splitter.push(chunk);
    for (let next = splitter.take(); next; next = splitter.take()) replies.push([next.id, next.reply]);
  }
  return replies;
}

for (const release of RELEASES) {
  const { name, protocolVersion, samples: hadoop } = release;
  const replies = repliesOf(release);

  test(`${name}: every reply ends at its last byte, neither sooner nor later`, (t) => {
    for (const reply of replies) {
      const bytes = [...int(7), ...reply].map((byte) => Buffer.of(byte));
      t.deepEqual(split(bytes.slice(0, -1)), []);
      t.deepEqual(split(bytes), [[7, reply]]);
    }
  });

  test(`${name}: a stream of replies splits the same however it is cut`, (t) => {
    const sent = fc.array(fc.constantFrom(...replies), { minLength: 1, maxLength: 8 });
    const property = fc.property(sent, fc.array(fc.nat()), (chosen, positions) => {
      const stream = Buffer.concat(chosen.flatMap((reply, id) => [int(id), reply]));
      const cuts = [0, ...positions.map((position) => position % stream.length).sort((a, b) => a - b)];
      t.deepEqual(split(cuts.map((cut, index) => stream.subarray(cut, cuts[index + 1]))), [...chosen.entries()]);
    });
    fc.assert(property, { seed: SEED, numRuns: 100 });
  });

  test(`${name}: a whole message that is cut or padded is malformed`, (t) => {
    const cases: [Buffer, (bytes: Buffer) => unknown][] = [
      [hadoop.busyHeartbeat, (call) => decodeHeartbeat(call, protocolVersion)],
      [hadoop.launchReply, decodeHeartbeatReply],
      [hadoop.eventsCall, decodeEventsCall],
      [hadoop.versionReply, decodeVersionReply],
    ];
    for (const [bytes, decode] of cases) {
      for (let end = 0; end < bytes.length; end++)
        t.throws(() => decode(bytes.subarray(0, end)), { code: 'BAD_FORMAT' });
      t.throws(() => decode(Buffer.of(...bytes, 0)), { code: 'BAD_FORMAT', message: /left over/ });
    }
  });

  test(`${name}: damaged input decodes or is malformed, and nothing else`, (t) => {
    const decoders: [Buffer[], (bytes: Buffer) => unknown][] = [
      [[hadoop.busyHeartbeat, hadoop.firstHeartbeat], (call) => decodeHeartbeat(call, protocolVersion)],
      [[hadoop.launchReply, hadoop.choresReply, hadoop.ordersReply, hadoop.errorReply], decodeHeartbeatReply],
      [[hadoop.quietReply], (reply) => withInterval(reply, 100)],
      [[hadoop.eventsCall], decodeEventsCall],
      [[hadoop.eventsCall], methodOf],
      [[hadoop.trackerHeader], protocolOf],
      [replies, (reply) => split([int(0), reply])],
    ];
    for (const [originals, decode] of decoders) {
      const property = fc.property(damaged(originals), (bytes) => {
        try {
          decode(bytes);
        } catch (error) {
          if (!hasCode(error, 'BAD_FORMAT')) throw error;
        }
      });
      t.notThrows(() => fc.assert(property, { seed: SEED, numRuns: 500 }));
    }
  });
}

test('an impossible count is malformed at once, not waited for', (t) => {
  for (const count of [2 ** 31 - 1, -1]) {
    t.throws(() => split([int(0), samples.noEventsReply.subarray(0, -4), int(count)]), { code: 'BAD_FORMAT' });
  }
});

test('an array inside an array is malformed, so the wire cannot drive recursion', (t) => {
  const arrayOfOne = Buffer.concat([samples.noEventsReply.subarray(4, -4), int(1)]);
  t.throws(() => split([int(0), int(0), arrayOfOne, arrayOfOne]), { code: 'BAD_FORMAT' });
});

test('a long reply in small chunks is not decoded afresh for each', (t) => {
  const start = samples.noEventsReply.subarray(0, -4);
  const twoEvents = samples.eventsReply.subarray(start.length + 4);
  const stream = Buffer.concat([int(0), start, int(20_000), ...Array(10_000).fill(twoEvents)]);
  const chunks = Array.from({ length: Math.ceil(stream.length / 100) }, (_, n) =>
    stream.subarray(n * 100, n * 100 + 100),
  );
  // A pass for each of these 30,000 chunks would take many minutes.
  t.true(split(chunks)[0][1].equals(stream.subarray(4)));
});
