import test from 'ava';
import { BridgeError } from '../../../bridge/base/errors.ts';
import { AutoTransport } from '../../../bridge/shuffle/transport/auto.ts';

/** Where a small and a large segment go. */
async function storesOf({ throttledMs = 0, hdfsIsFull = false, code = 'DISK_FULL' }) {
  const store = (name: string, refuses: boolean) => ({
    store: async (_name, segments, check) =>
      segments.map(() => {
        check?.();
        if (refuses) throw new BridgeError(code, 'The quota is exceeded.');
        return name;
      }),
  });
  const policy = { maxPushedSegmentBytes: 10, budgetBytes: 100, throttledMs: () => throttledMs, onRefusal() {} };
  const auto = new AutoTransport(store('kafka', false), store('hdfs', hdfsIsFull), policy);
  return auto.store('spill', [{ storedBytes: 1 }, { storedBytes: 50 }]);
}

test('auto moves to the store that has room, and waits for Kafka if neither has', async (t) => {
  t.deepEqual(await storesOf({}), ['kafka', 'hdfs']);
  t.deepEqual(await storesOf({ throttledMs: 5000 }), ['hdfs', 'hdfs']);
  t.deepEqual(await storesOf({ hdfsIsFull: true }), ['kafka', 'kafka']);
  t.deepEqual(await storesOf({ hdfsIsFull: true, code: 'REFUSED' }), ['kafka', 'kafka']);
  t.deepEqual(await storesOf({ throttledMs: 5000, hdfsIsFull: true }), ['kafka', 'kafka']);
});
