import { hasCode } from '../../base/errors.ts';
import { backOff, pause } from '../../base/waiting.ts';
import { jobKafkaOptions } from '../../config/kafka.ts';
import { applyEntry, emptyRecord, type JobRecord } from '../../history/job-record.ts';
import { shuffleProgress } from '../../history/progress.ts';
import { describeHeavyKey, describeSkew, placedKeys, type SkewFacts } from '../../history/skew.ts';
import { KafkaClient } from '../../kafka/client.ts';
import { CommitLog } from '../../shuffle/commit/commit-log.ts';
import type { Shuffle, ShuffleMessage } from '../../shuffle/messages.ts';
import type { Submission } from './submission.ts';

const MAX_LOSS_WARNINGS = 10;

/** The client's own reading of the commit log: how far the shuffle is, what looked wrong, and whether Kafka has gone. */
export class ShuffleWatch {
  /** Set while the client has not reached Kafka for the retry timeout. That may be the client's own trouble. */
  outage: Error | undefined;
  readonly #kafka: KafkaClient;
  readonly #shuffle: Shuffle;
  /** Without its tags: the log knows which of those count. */
  readonly #record: JobRecord;
  readonly #log: CommitLog;
  readonly #closed = new AbortController();
  readonly #revoked = new Set<string>();
  #strayKey: string | undefined;
  #keysChecked = false;
  #namedHeavyKey = false;

  constructor({ settings, facts, description, startedAt }: Submission, shuffle: Shuffle) {
    this.#kafka = new KafkaClient(jobKafkaOptions(settings, shuffle.user), settings['retry.timeout.seconds'] * 1000);
    this.#log = new CommitLog(this.#kafka, shuffle);
    this.#shuffle = shuffle;
    this.#record = { ...emptyRecord(facts.job, startedAt), ...facts, description, run: shuffle };
  }

  get progress(): number {
    const { maps, receipts, reducers } = this.#record;
    return shuffleProgress(this.#log.state.winners.size, maps, Object.keys(receipts).length, reducers);
  }

  /** How many maps of a rerun have taken the earlier job's output. */
  get reusedMaps(): number {
    return this.#log.state.tags().filter(({ keptFrom }) => keptFrom).length;
  }

  /** Goes on until it is closed. A fault is for the tasks to report, if it matters to them. */
  async follow(submitted: ShuffleMessage, onChange: () => void, warn: (message: string) => void): Promise<void> {
    const { signal } = this.#closed;
    for (let announced = false; !signal.aborted; ) {
      try {
        if (!announced) await this.#log.publish(submitted);
        announced = true;
        for (const message of await this.#log.next(this.outage ? 0 : 5000)) this.#take(message, warn);
        this.outage = undefined;
        this.#checkKeys(warn);
        onChange();
      } catch (error) {
        if (!signal.aborted) this.outage = hasCode(error, 'UNREACHABLE') ? (error as Error) : undefined;
        onChange();
        await pause(backOff(0, 1000), signal);
      }
    }
  }

  warnings(): string[] {
    const stray =
      this.#strayKey !== undefined &&
      `The combiner changed a key, or the order of its keys: it wrote ${JSON.stringify(this.#strayKey)} out of turn. ` +
        'Its output is not sorted again, so a reducer may see one key in several runs. Have it keep each key as it is.';
    return [stray, !this.#namedHeavyKey && describeSkew(this.#skewFacts())].filter(
      (warning) => typeof warning === 'string',
    );
  }

  close(): void {
    this.#closed.abort();
    this.#kafka.close();
  }

  #skewFacts(): SkewFacts {
    const { state } = this.#log;
    const tags = state
      .tags()
      .map((tag) => ({ records: tag.records, heavy: placedKeys(tag, this.#shuffle, state.bucketOwners) }));
    return { ...this.#record, tags };
  }

  /** Once the maps have ended, which is before the user waits for the reducer that has the key. */
  #checkKeys(warn: (message: string) => void): void {
    if (this.#keysChecked || this.#log.state.winners.size < this.#record.maps) return;
    this.#keysChecked = true;
    const heavy = describeHeavyKey(this.#skewFacts());
    if (heavy) warn(heavy);
    this.#namedHeavyKey = heavy !== undefined;
  }

  #take(message: ShuffleMessage, warn: (message: string) => void): void {
    if (message.type === 'revoke' && this.#revoked.size < MAX_LOSS_WARNINGS) {
      const text = `The output of map ${message.map} is lost, so Hadoop runs it again (${message.reason}).`;
      if (!this.#revoked.has(text)) warn(text);
      this.#revoked.add(text);
    }
    if (message.type === 'tag') this.#strayKey ??= message.strayKey;
    if (message.type === 'receipt' || message.type === 'reduced') applyEntry(this.#record, message);
  }
}
