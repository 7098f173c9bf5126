import { Socket } from 'node:net';
import { BridgeError } from '../base/errors.ts';
import { writeForm } from '../base/form.ts';
import { MapAgent } from './map/map-agent.ts';
import { formOf, type Message, MessageWriter, readMessages } from './pipe/pipe.ts';
import { AGENT, Kind } from './pipe/protocol.ts';
import { ReduceAgent } from './reduce/reduce-agent.ts';
import { showAttempt, Task } from './task.ts';

// Not process.stdout: its writes may block, and the combiner's answers must be read while its input is written.
const writer = new MessageWriter(new Socket({ fd: 1, readable: false }).on('error', () => {}));

// YARN asks a task that has timed out for a thread dump, and signals its whole group. That is no fault of the agent's.
process.on('SIGQUIT', () => {});

async function main(): Promise<void> {
  const messages = readMessages(new Socket({ fd: 0, writable: false }));
  let task: Task | undefined;
  let agent: MapAgent | ReduceAgent | undefined;
  for (let start = (await messages.next()).value as Message | undefined; start; start = await agent.run(messages)) {
    task = new Task(formOf(start).as(AGENT.start), task);
    showAttempt(task.start.attempt);
    const previous = agent instanceof MapAgent ? agent : undefined;
    agent = task.start.isMap ? new MapAgent(task, writer, previous) : new ReduceAgent(task, writer);
  }
}

main().then(
  () => process.exit(0),
  async (error: Error) => {
    const message = error instanceof BridgeError ? `[${error.code}] ${error.message}` : `[BUG] ${error.stack}`;
    await writer.send(Kind.FAILED, writeForm(AGENT.failed, { message })).catch(() => {});
    process.exit(1);
  },
);
