// One slot of a worker, as a process. It plays the adapter to the real agents, for each task that its parent sends.

import { randomBytes } from 'node:crypto';
import { subscribe } from 'node:diagnostics_channel';
import { createRequire } from 'node:module';
import { PassThrough } from 'node:stream';
import { MapAgent } from '../../bridge/agent/map/map-agent.ts';
import { formOf, type Message, MessageWriter, readMessages } from '../../bridge/agent/pipe/pipe.ts';
import { AGENT, type AgentMessage, Kind } from '../../bridge/agent/pipe/protocol.ts';
import { ReduceAgent } from '../../bridge/agent/reduce/reduce-agent.ts';
import { Task } from '../../bridge/agent/task.ts';
import { writeForm } from '../../bridge/base/form.ts';
import { RECORD_BYTES, type SlotAnswer, type SlotOrder } from './slots.ts';

const CHUNK_RECORDS = 2500;
const KEY_BYTES = 10;

const requests = { kafka: 0, webHdfs: 0 };
subscribe('http.client.request.start', () => requests.webHdfs++);
const sockets = createRequire(import.meta.url)('kafkajs/src/network/connection').prototype;
const { send } = sockets;
sockets.send = function (...args: unknown[]) {
  requests.kafka++;
  return send.apply(this, args);
};

const TEMPLATE = Buffer.from(randomBytes((CHUNK_RECORDS * RECORD_BYTES * 3) / 4).toString('base64'));
for (let at = 0; at < TEMPLATE.length; at += RECORD_BYTES) {
  TEMPLATE.write('\t', at + KEY_BYTES);
  TEMPLATE.write('\n', at + RECORD_BYTES - 1);
}

/** A record's key starts with eight letters that its number decides. */
function records(first: number, count: number): Buffer {
  const chunk = Buffer.from(TEMPLATE.subarray(0, count * RECORD_BYTES));
  for (let n = 0; n < count; n++) {
    const hash = Math.imul(first + n, 0x9e3779b1);
    chunk.writeInt32BE(((hash ^ (hash >>> 15)) & 0x1f1f1f1f) | 0x40404040, n * RECORD_BYTES);
    chunk.writeInt32BE(((hash >>> 5) & 0x1f1f1f1f) | 0x40404040, n * RECORD_BYTES + 4);
  }
  return chunk;
}

/** Hadoop's word that each map has succeeded. Only one with side files is checked against its attempt. */
function mapEnds({ attempt, maps }: AgentMessage<'start'>): string {
  const ends = Array.from({ length: maps }, (_, map) => [attempt.replace(/_r_.*/, `_m_${map}_0`), 'SUCCEEDED']);
  return writeForm(AGENT.events, { status: Object.fromEntries(ends) });
}

function openPipe(onAsk = () => '') {
  const [down, up] = [new PassThrough(), new PassThrough()];
  const adapter = new MessageWriter(down);
  const heard = readMessages(up);
  let fedBytes = 0;
  const reply = async (): Promise<Message> => {
    for (;;) {
      const message = (await heard.next()).value as Message;
      if (message.kind === Kind.REPLY || message.kind === Kind.END) return message;
      if (message.kind === Kind.DATA) fedBytes += message.payload.length;
      if (message.kind === Kind.ASK) await adapter.send(Kind.EVENTS, onAsk());
    }
  };
  return { adapter, reply, fedBytes: () => fedBytes, messages: readMessages(down), writer: new MessageWriter(up) };
}

let previous: MapAgent | undefined;

async function runMap(task: Task, count: number): Promise<object> {
  const { adapter, reply, messages, writer } = openPipe();
  const play = async (): Promise<void> => {
    const stored = reply();
    for (let done = 0; done < count; done += CHUNK_RECORDS)
      await adapter.send(Kind.DATA, records(task.start.number * count + done, Math.min(CHUNK_RECORDS, count - done)));
    await adapter.send(Kind.END);
    await stored;
    await adapter.send(Kind.COMMIT, writeForm(AGENT.commit, { counters: '', split: {} }));
    await reply();
    await adapter.send(Kind.START);
  };
  previous = new MapAgent(task, writer, previous);
  await Promise.all([previous.run(messages), play()]);
  return {};
}

async function runReducer(task: Task): Promise<Partial<SlotAnswer>> {
  const { adapter, reply, fedBytes, messages, writer } = openPipe(() => mapEnds(task.start));
  const play = async (): Promise<AgentMessage<'account'>> => {
    await reply(); // fetched
    await reply(); // fed
    await adapter.send(Kind.COMMIT);
    const account = formOf(await reply()).as(AGENT.account);
    await adapter.send(Kind.START);
    return account;
  };
  const [, account] = await Promise.all([new ReduceAgent(task, writer).run(messages), play()]);
  return { account, fedBytes: fedBytes() };
}

process.on('message', async ({ start, records: count }: SlotOrder) => {
  // Each task has a connection of its own, as on YARN.
  const task = new Task(start);
  const result = await (start.isMap ? runMap(task, count) : runReducer(task));
  task.connection.close();
  process.send?.({ ...result, requests });
});
