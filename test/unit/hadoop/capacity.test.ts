import test from 'ava';
import { containers } from '../../../bridge/hadoop/yarn/capacity.ts';

const WORKERS = { workersMb: [8192, 8192], workersCores: [4, 4], scheduler: {} };
const count = (capacity = {}, request = {}, countsCores = false) =>
  containers(
    { ...WORKERS, ...capacity },
    { mb: 1024, cores: 1, masterMb: 2048, queue: 'night', ...request },
    countsCores,
  );
const queue = (limits) => ({ scheduler: { queues: { queue: [{ queueName: 'night', ...limits }] } } });

test('each worker holds whole containers, and one of them the ApplicationMaster too', (t) => {
  t.is(count(), 6 + 8);
  t.is(count({}, { mb: 5000 }), 1 + 1);
});

test('cores count only where the scheduler counts them, and the workers have said', (t) => {
  t.is(count({}, {}, true), 3 + 4);
  t.is(count({}, { cores: 2 }, true), 1 + 2);
  t.is(count({ workersCores: [Number.NaN, Number.NaN] }, {}, true), 14);
});

test("the job's own queue limits it, however the scheduler words that", (t) => {
  t.is(count(queue({ maxEffectiveCapacity: { memory: 6144 } })), 4);
  t.is(count(queue({ maxResources: { memory: 5120 } })), 3);
  t.is(count(queue({ absoluteMaxCapacity: 50 })), 6);
  t.is(count(queue({ absoluteMaxCapacity: 50 }), { queue: 'other' }), 14);
});

test('a cluster with workers gives at least one, and one with none is of unknown size', (t) => {
  t.is(count({}, { mb: 99_999 }), 1);
  t.is(count({ workersMb: [], workersCores: [] }), 0);
});
