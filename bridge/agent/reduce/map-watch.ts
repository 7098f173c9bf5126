import type { Clock } from '../../base/clock.ts';
import { BridgeError } from '../../base/errors.ts';
import { backOff, pause } from '../../base/waiting.ts';
import { parseAttempt } from '../../hadoop/ids.ts';
import type { CommitLog } from '../../shuffle/commit/commit-log.ts';

/** Reports fetch failures to Hadoop, and returns the new status of each map attempt that has one. */
export type AskHadoop = (failedFetches: string[]) => Promise<Record<string, string>>;

export const LOOK_MS = 2000;
/** Hadoop acts on three reports, once they come to half the number of running reducers. */
const REPORTS_PER_LOOK = 3;
const MAX_REPORTING_LOOKS = 300;
/** Within this, a job whose map has used up its attempts has failed, and its reducers have been killed. */
const JOB_END_MS = 30_000;
/** How often Hadoop's own reducers ask for news. */
const STOCK_REST_MS = 1000;

/**
 * How long a reducer rests between two questions. A map's end follows its tag by moments, so at first that is short.
 * All reducers may be asking the same master, so it grows with their number, and with the wait.
 */
function restMs(waitedMs: number, reducers: number): number {
  return backOff(waitedMs, Math.max(10, 4 * reducers), Math.min(Math.max(200, 20 * reducers), STOCK_REST_MS));
}

/**
 * Compares the commit log with what Hadoop says of the maps. A map succeeds only after its tag is in the log. So if
 * it has succeeded and has none, that was revoked or lost, and Hadoop must run the map again. So it must if the tag
 * came with the side files of another attempt.
 */
export class MapWatch {
  readonly #log: CommitLog;
  readonly #maps: number;
  readonly #reducers: number;
  readonly #ask: AskHadoop;
  readonly #clock: Clock;
  /** By map: the attempt that Hadoop takes for its result. */
  readonly #succeeded = new Map<number, string>();
  /** The first map that Hadoop has given up on, and when that was heard. */
  #givenUp: { map: number; at: number } | undefined;
  /** By attempt: at how many looks in a row it had succeeded and no tag went with it. */
  #suspects = new Map<string, number>();
  #lookedAt: number;
  #waitingSince: number | undefined;

  constructor(log: CommitLog, maps: number, reducers: number, ask: AskHadoop, clock: Clock) {
    this.#log = log;
    this.#maps = maps;
    this.#reducers = reducers;
    this.#ask = ask;
    this.#clock = clock;
    this.#lookedAt = clock.monotonic();
  }

  /** Whether Hadoop has recorded every map's end, and with it the counters, and the log as read agrees. */
  get allEnded(): boolean {
    return this.#heardOfAll && this.#untagged().length === 0;
  }

  /** For a reducer that has all of its input. Returns when Hadoop's last word has come, or the log is due a look. */
  async awaitEnds(): Promise<void> {
    const calledAt = this.#clock.monotonic();
    this.#waitingSince ??= calledAt;
    while (this.#clock.monotonic() - calledAt < LOOK_MS) {
      const news = await this.#ask([]);
      this.#note(news);
      if (Object.keys(news).length === 0)
        await pause(restMs(this.#clock.monotonic() - this.#waitingSince, this.#reducers), undefined, this.#clock);
      else if (this.#heardOfAll) return;
    }
    await this.look();
  }

  /** Does nothing if it has looked lately. */
  async look(): Promise<void> {
    if (this.#clock.monotonic() - this.#lookedAt < LOOK_MS / 2) return;
    this.#note(await this.#ask([]));
    this.#assertNoneGivenUp();
    // If Kafka lost the end of the log and has grown since, a reader that had seen that end has skipped something.
    if (this.#untagged().some((attempt) => this.#suspects.get(attempt) === 1)) await this.#log.rewind();
    if (this.#untagged().length > 0) await this.#log.catchUp();
    this.#suspects = new Map(this.#untagged().map((attempt) => [attempt, (this.#suspects.get(attempt) ?? 0) + 1]));
    const lost = [...this.#suspects].filter(([, looks]) => looks > 1);
    const ignored = lost.find(([, looks]) => looks > MAX_REPORTING_LOOKS);
    if (ignored) {
      const message = `The output of ${ignored[0]} is lost, and Hadoop has not run the map again.`;
      throw new BridgeError('DATA_LOST', `${message} Run the job again.`);
    }
    if (lost.length > 0)
      this.#note(await this.#ask(lost.flatMap(([attempt]) => Array(REPORTS_PER_LOOK).fill(attempt))));
    this.#lookedAt = this.#clock.monotonic();
  }

  get #heardOfAll(): boolean {
    return this.#succeeded.size >= this.#maps;
  }

  /** No job that tolerates failed maps is bridged. If one goes on without a map, only its master has been told to. */
  #assertNoneGivenUp(): void {
    if (!this.#givenUp || this.#clock.monotonic() - this.#givenUp.at < JOB_END_MS) return;
    const message = `Hadoop goes on without map ${this.#givenUp.map}, which it may have given up for a fault of the bridge's.`;
    throw new BridgeError('DATA_LOST', `${message} Run the job with -D mrbridge.shuffle=stock.`);
  }

  #untagged(): string[] {
    return [...this.#succeeded].flatMap(([map, attempt]) => (this.#log.state.goesWith(map, attempt) ? [] : attempt));
  }

  #note(statuses: Record<string, string>): void {
    for (const [attempt, status] of Object.entries(statuses)) {
      const id = parseAttempt(attempt);
      // Set-up and clean-up tasks count as maps too, with numbers after the real ones.
      if (!id?.isMap || id.number >= this.#maps) continue;
      if (status === 'TIPFAILED') this.#givenUp ??= { map: id.number, at: this.#clock.monotonic() };
      if (status === 'SUCCEEDED') this.#succeeded.set(id.number, attempt);
      else if (this.#succeeded.get(id.number) === attempt) this.#succeeded.delete(id.number);
    }
  }
}
