import { hasCode } from '../base/errors.ts';
import { kafkaOptions } from '../config/connections.ts';
import type { Settings } from '../config/schema.ts';
import type { ReducerRecord } from '../history/job-record.ts';
import { describeSkew } from '../history/skew.ts';
import { KafkaClient } from '../kafka/client.ts';
import { CommitLog } from '../shuffle/commit-log.ts';
import type { Shuffle, ShuffleMessage } from '../shuffle/messages.ts';

/** The client's own reading of the commit log: how far the shuffle is, what looked wrong, and whether Kafka has gone. */
export class ShuffleWatch {
  /** Set once Kafka has been away for so long that the job cannot finish. */
  fatal: Error | undefined;
  readonly #kafka: KafkaClient;
  readonly #shuffle: Shuffle;
  readonly #maps: number;
  readonly #receipts: Record<number, ReducerRecord> = {};
  readonly #log: CommitLog;
  #strayKey: string | undefined;

  constructor(settings: Settings, shuffle: Shuffle, maps: number) {
    this.#kafka = new KafkaClient(kafkaOptions(settings), settings['retry.timeout.seconds'] * 1000);
    this.#log = new CommitLog(this.#kafka, shuffle);
    this.#shuffle = shuffle;
    this.#maps = maps;
  }

  /** Half for the maps' tags, half for the reducers' receipts. */
  get progress(): number {
    const tagged = this.#maps > 0 ? this.#log.state.winners.size / this.#maps : 1;
    return (tagged + Object.keys(this.#receipts).length / this.#shuffle.reducers) / 2;
  }

  async follow(submitted: ShuffleMessage, onChange: () => void): Promise<void> {
    try {
      await this.#log.publish(submitted);
      for (;;) {
        for (const message of await this.#log.next(5000)) this.#take(message);
        onChange();
      }
    } catch (error) {
      // Any other fault is for the reducers to report, if it matters to them.
      if (hasCode(error, 'UNREACHABLE') && this.progress < 1) this.fatal = error as Error;
      onChange();
    }
  }

  warnings(): string[] {
    const stray =
      this.#strayKey !== undefined &&
      `The combiner changed a key, or the order of its keys: it wrote ${JSON.stringify(this.#strayKey)} out of turn. ` +
        'Its output is not sorted again, so a reducer may see one key in several runs. Have it keep each key as it is.';
    return [stray, describeSkew(this.#receipts)].filter((warning) => typeof warning === 'string');
  }

  close(): void {
    this.#kafka.close();
  }

  #take(message: ShuffleMessage): void {
    if (message.type === 'tag') this.#strayKey ??= message.strayKey;
    if (message.type === 'receipt') this.#receipts[message.reducer] = { ...message, heaviest: [] };
    if (message.type === 'reduced')
      Object.assign(this.#receipts[message.reducer] ?? {}, { heaviest: message.heaviest });
  }
}
