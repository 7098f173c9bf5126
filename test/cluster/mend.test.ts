import test from 'ava';
import { sharedCluster } from '../harness/jobs.ts';
import { mendLoop } from '../harness/mend-loop.ts';

test('a failed job is peeked at, replayed, tried and run again with no mapper', (t) =>
  mendLoop(t, sharedCluster(), 'auto'));
