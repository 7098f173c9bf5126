import { Socket } from 'node:net';
import { BridgeError } from '../../base/errors.ts';
import { type Frame, fieldsOf, Kind, Outlet, readFrames } from './link.ts';
import { MapAgent } from './map-agent.ts';
import { ReduceAgent } from './reduce-agent.ts';
import { Task } from './task.ts';

// Not process.stdout: its writes may block, and the combiner's answers must be read while its input is written.
const outlet = new Outlet(new Socket({ fd: 1, readable: false }).on('error', () => {}));

async function main(): Promise<void> {
  const frames = readFrames(new Socket({ fd: 0, writable: false }));
  const task = new Task(fieldsOf((await frames.next()).value as Frame));
  await new (task.flag('isMap') ? MapAgent : ReduceAgent)(task, outlet).run(frames);
}

main().then(
  () => process.exit(0),
  async (error: Error) => {
    const message = error instanceof BridgeError ? `[${error.code}] ${error.message}` : `[BUG] ${error.stack}`;
    await outlet.send(Kind.FAILED, { message }).catch(() => {});
    process.exit(1);
  },
);
