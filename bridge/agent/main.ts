import { Socket } from 'node:net';
import { BridgeError } from '../base/errors.ts';
import { type Frame, fieldsOf, Kind, Outlet, readFrames } from './link.ts';
import { MapAgent } from './map-agent.ts';
import { ReduceAgent } from './reduce-agent.ts';
import { Task } from './task.ts';

// Not process.stdout: its writes may block, and the combiner's answers must be read while its input is written.
const outlet = new Outlet(new Socket({ fd: 1, readable: false }).on('error', () => {}));

async function main(): Promise<void> {
  const frames = readFrames(new Socket({ fd: 0, writable: false }));
  let task: Task | undefined;
  let agent: MapAgent | undefined;
  for (let start = (await frames.next()).value as Frame | undefined; start; start = await agent.run(frames)) {
    task = new Task(fieldsOf(start), task?.kafka);
    if (!task.flag('isMap')) return new ReduceAgent(task, outlet).run(frames);
    agent = new MapAgent(task, outlet, agent);
  }
}

main().then(
  () => process.exit(0),
  async (error: Error) => {
    const message = error instanceof BridgeError ? `[${error.code}] ${error.message}` : `[BUG] ${error.stack}`;
    await outlet.send(Kind.FAILED, { message }).catch(() => {});
    process.exit(1);
  },
);
