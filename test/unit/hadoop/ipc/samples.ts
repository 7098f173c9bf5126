import { readFileSync } from 'node:fs';

export interface Release {
  name: string;
  protocolVersion: number;
  /** Bytes written by this release's own classes, by their name in WireSamples.java. */
  samples: Record<string, Buffer>;
}

function load(name: string, protocolVersion: number): Release {
  const file = new URL(`../../../fixtures/ipc/hadoop-${name}.json`, import.meta.url);
  const hex: Record<string, string> = JSON.parse(readFileSync(file, 'utf8'));
  const samples = Object.fromEntries(Object.entries(hex).map(([key, value]) => [key, Buffer.from(value, 'hex')]));
  return { name, protocolVersion, samples };
}

export const RELEASES = [load('1.2.1', 31), load('0.20.205.0', 29)];
export const { samples } = RELEASES[0];

export const JOB = 'job_201301021504_0007';

export function attempt(task: string): string {
  return `attempt_201301021504_0007_${task}`;
}

/** The replies that a TaskTracker can get. Those about jobs come one to a connection, and are never split. */
export function repliesOf(release: Release): Buffer[] {
  return Object.entries(release.samples).flatMap(([name, bytes]) => (/(?<!jobs?)Reply/i.test(name) ? [bytes] : []));
}

export function int(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}
