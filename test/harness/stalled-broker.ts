import { constants, mkdirSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import type { MessageLog } from '../../bridge/kafka/log.ts';
import type { Driver } from './driver.ts';
import { eventually } from './jobs.ts';

/**
 * Holds up a lone broker in making the partition of a new topic, as a slow disk would, until the result is closed.
 * Meanwhile it answers clients, but learns of no later change to any topic.
 */
export async function stallBroker(driver: Driver, kafka: MessageLog, topic: string) {
  const partition = join(driver.home, 'kafka', '1', 'data', `${topic}-0`);
  // The broker reads this file to its end, and a pipe has none while a writer holds it.
  const checkpoint = join(partition, 'leader-epoch-checkpoint');
  mkdirSync(partition);
  await execa('mkfifo', [checkpoint]);
  await kafka.createTopic({ topic, partitions: 1, config: {} });
  let writer: FileHandle | undefined;
  await eventually('the broker reads the pipe', async () => {
    // Opened like this, a pipe refuses a writer until it has a reader.
    writer = await open(checkpoint, constants.O_WRONLY | constants.O_NONBLOCK).catch(() => undefined);
    return writer;
  });
  return writer;
}
