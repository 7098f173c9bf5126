import { posix } from 'node:path';
import type { Driver } from '../../test/harness/driver.ts';

const [TAB, NEWLINE] = Buffer.from('\t\n');
const FNV_BASIS = 0x811c9dc5 | 0;
const FNV_PRIME = 0x01000193;

/** A digest of lines in any order: their number, and the sum of their hashes. A line's last tab does not count. */
export class RecordDigest {
  #lines = 0;
  #sum = 0;
  #hash = FNV_BASIS;
  /** The hash without the line's last byte if that is a tab, and otherwise the same. */
  #trimmed = FNV_BASIS;

  /** One pass, with no object for a line, since it reads gigabytes. */
  update(chunk: Buffer): void {
    let hash = this.#hash;
    let trimmed = this.#trimmed;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      if (byte === NEWLINE) {
        this.#add(trimmed);
        hash = FNV_BASIS;
        trimmed = FNV_BASIS;
      } else {
        const next = Math.imul(hash ^ byte, FNV_PRIME);
        trimmed = byte === TAB ? hash : next;
        hash = next;
      }
    }
    this.#hash = hash;
    this.#trimmed = trimmed;
  }

  toString(): string {
    return `${this.#lines} records, hashed to ${this.#sum >>> 0}`;
  }

  /** Unless the hashes were stirred, two lines could swap their last bytes and leave the sum as it was. */
  #add(hash: number): void {
    const stirred = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
    this.#sum = (this.#sum + (stirred ^ (stirred >>> 13))) | 0;
    this.#lines++;
  }
}

async function recordsIn(driver: Driver, directory: string): Promise<string> {
  const digest = new RecordDigest();
  for (const [name, size] of await driver.list(directory)) {
    if (!name.startsWith('part-') || size === 0) continue;
    for await (const chunk of driver.hdfs.read({ path: `${directory}/${name}` }, 0, size)) digest.update(chunk);
  }
  return digest.toString();
}

/** Holds every output of one workload against the first. */
export class OutputCheck {
  readonly #driver: Driver;
  readonly #needsRecords: boolean;
  readonly #folders: string[];
  readonly #first = new Map<'bytes' | 'records', { variant: string; digest: string }>();

  /** `needsRecords` says whether some variant's output can be compared only as records. `folders` hold its parts. */
  constructor(driver: Driver, needsRecords: boolean, folders = ['']) {
    this.#folders = folders;
    this.#driver = driver;
    this.#needsRecords = needsRecords;
  }

  /** The parts must be byte for byte the same. The first such output stands for them all as records. */
  async sameBytes(variant: string, directory: string): Promise<void> {
    if (this.#needsRecords && !this.#first.has('bytes')) await this.sameRecords(variant, directory);
    const digests = await Promise.all(
      this.#folders.map((folder) => this.#driver.digest(posix.join(directory, folder))),
    );
    this.#compare('bytes', variant, digests.join());
  }

  async sameRecords(variant: string, directory: string): Promise<void> {
    this.#compare('records', variant, await recordsIn(this.#driver, directory));
  }

  #compare(kind: 'bytes' | 'records', variant: string, digest: string): void {
    const first = this.#first.get(kind) ?? { variant, digest };
    this.#first.set(kind, first);
    if (digest !== first.digest)
      throw new Error(`the ${kind} differ:\n  ${first.variant}: ${first.digest}\n  ${variant}: ${digest}`);
  }
}
