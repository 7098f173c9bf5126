import test from 'ava';
import { beginReply } from '../../../bridge/hadoop/ipc/messages.ts';
import { LONG } from '../../../bridge/hadoop/ipc/object-writable.ts';
import { versionCall } from '../../../bridge/hadoop/ipc/tracker-protocol.ts';
import { Relay } from '../../../bridge/relay/relay.ts';
import { QUIET } from '../../harness/memory-shuffle.ts';
import { samples } from '../hadoop/ipc/samples.ts';

test('the calls of a release that the relay cannot read reach the JobTracker, and its replies come back unchanged', async (t) => {
  const unknownVersion = beginReply().utf(LONG.className).long(99).finish();
  const heartbeat = samples.busyHeartbeat;
  const heard = [];
  const jobTracker = {
    call: async (_header, call) => (call.equals(versionCall()) ? unknownVersion : Buffer.of(heard.push(call))),
  };
  const relay = new Relay({ call: async () => undefined }, jobTracker, QUIET);
  for (const n of [1, 2]) t.deepEqual(await relay.handle(Buffer.alloc(0), heartbeat), Buffer.of(n));
  t.deepEqual(heard, [heartbeat, heartbeat]);
});
