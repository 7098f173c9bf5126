import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { AgentMessage } from '../../bridge/agent/pipe/protocol.ts';
import { sum } from '../../bridge/base/units.ts';

export const RECORD_BYTES = 100;

export interface SlotOrder {
  start: AgentMessage<'start'>;
  /** How many a map writes. */
  records: number;
}

export interface SlotAnswer {
  /** Since the slot started. */
  requests: { kafka: number; webHdfs: number };
  account?: AgentMessage<'account'>;
  fedBytes?: number;
}

/** Runs the tasks in order, in so many new processes. */
export async function runInSlots(slots: number, orders: SlotOrder[]) {
  const queue = orders.values();
  const bySlot = await Promise.all(
    Array.from({ length: slots }, async () => {
      const slot = fork(new URL('task-slot.ts', import.meta.url));
      const ended = new AbortController();
      slot.once('exit', () => ended.abort());
      const answers: SlotAnswer[] = [];
      try {
        for (const order of queue) {
          slot.send(order);
          answers.push((await once(slot, 'message', ended))[0]);
        }
        return answers;
      } finally {
        if (slot.connected) slot.disconnect();
      }
    }),
  );
  const total = (to: 'kafka' | 'webHdfs'): number => sum(bySlot.map((answers) => answers.at(-1)?.requests[to] ?? 0));
  return { answers: bySlot.flat(), kafka: total('kafka'), webHdfs: total('webHdfs') };
}
