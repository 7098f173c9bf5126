import test from 'ava';
import { BridgeError } from '../../../bridge/base/errors.ts';
import { askActive, StandbyError, serversIn } from '../../../bridge/hadoop/failover.ts';

/** Each server is named for what it does. */
function ask(list: string, asked: string[] = []) {
  return askActive(list, async (server, signal) => {
    asked.push(server);
    if (server === 'standby') throw new StandbyError(server);
    if (server === 'dead') throw new Error(server);
    if (server === 'refusing') throw new BridgeError('REFUSED', server);
    if (server === 'frozen')
      await new Promise((_, reject) => signal.addEventListener('abort', () => reject(asked.push('aborted'))));
    return server;
  });
}

test('the active server is found, and asked first from then on', async (t) => {
  const asked = [];
  for (const _ of [1, 2]) t.is(await ask('dead,standby,active', asked), 'active');
  t.deepEqual(asked, ['dead', 'standby', 'active', 'active']);
  t.is(serversIn('dead,standby,active')[0], 'active');
});

test('a frozen server is overtaken, and then let go', async (t) => {
  const asked = [];
  t.is(await ask('frozen,active', asked), 'active');
  t.deepEqual(asked, ['frozen', 'active', 'aborted']);
});

test('a refusal is an answer, and of faults the one that says more is told', async (t) => {
  await t.throwsAsync(ask('refusing,active'), { code: 'REFUSED' });
  for (const list of ['standby,dead', 'dead,standby']) await t.throwsAsync(ask(list), { message: 'dead' });
});
