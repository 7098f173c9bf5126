import type { Clock } from '../base/clock.ts';
import { messageOf } from '../base/errors.ts';
import { mapLimited } from '../base/waiting.ts';
import type { JobFacts } from '../history/job-record.ts';
import { type Cleaner, isRefusal } from '../shuffle/lifetime/cleaner.ts';
import type { Folder, ShuffleStorage } from '../shuffle/lifetime/storage.ts';
import { SHUFFLE_ID, type Shuffle } from '../shuffle/messages.ts';

const AT_ONCE = 4;
const USERS_PER_SWEEP = 100;
/** How long a shuffle is left alone after Kafka or HDFS has refused to remove it. */
const REFUSED_MS = 3_600_000;

export interface SweeperParts {
  storage: ShuffleStorage;
  cleaner: Cleaner;
  clock: Clock;
  /** Whether a session already looks after this shuffle. */
  isOwned?(shuffleId: string): boolean;
  /** Called for a job that is still running. */
  adopt?(facts: JobFacts, shuffle: Shuffle): unknown;
}

export interface Swept {
  /** Shuffle ids. */
  removed: string[];
  faults: string[];
}

/** Finds this cluster's shuffles in Kafka and HDFS, and puts each before the Cleaner. One's fault stops no other. */
export class Sweeper {
  readonly #parts: SweeperParts;
  readonly #refusedAt = new Map<string, number>();
  #usersDue: string[] = [];

  constructor(parts: SweeperParts) {
    this.#parts = parts;
  }

  async sweep(): Promise<Swept> {
    const { storage, clock, isOwned } = this.#parts;
    const swept: Swept = { removed: [], faults: [] };
    const note = (error: unknown): never[] => {
      swept.faults.push(messageOf(error));
      return [];
    };
    // Folders are listed first: a shuffle gets its topic and folder together, so one that starts now is not half seen.
    const folders = await this.#folders(note).catch(note);
    const owners = new Map(folders.map(({ id, owner }) => [id, owner]));
    const withTopics = new Set(await storage.idsInKafka());
    for (const [id, at] of this.#refusedAt) if (clock.now() - at > REFUSED_MS) this.#refusedAt.delete(id);
    const ids = [...new Set([...withTopics, ...owners.keys()])];
    const due = ids.filter((id) => SHUFFLE_ID.test(id) && !isOwned?.(id) && !this.#refusedAt.has(id));
    const gone = await mapLimited(due, AT_ONCE, (id) =>
      this.#sweepOne(id, withTopics.has(id), owners.get(id)).catch((error) => {
        if (isRefusal(error)) this.#refusedAt.set(id, clock.now());
        note(error);
        return false;
      }),
    );
    const overBudget = await this.#parts.cleaner.fitBudgets(new Set(ids)).catch(note);
    swept.removed = [...due.filter((_, i) => gone[i]), ...overBudget];
    return swept;
  }

  /** Where each user has a directory, a sweep looks in its own and in the next few others'. */
  async #folders(note: (error: unknown) => never[]): Promise<Folder[]> {
    const { storage } = this.#parts;
    const own = await storage.folders();
    if (this.#usersDue.length === 0) this.#usersDue = await storage.users().catch(note);
    const inOthers = (user: string): Promise<Folder[]> =>
      storage.folders(user).catch((error) => (isRefusal(error) ? [] : note(error)));
    return own.concat(...(await mapLimited(this.#usersDue.splice(0, USERS_PER_SWEEP), AT_ONCE, inOthers)));
  }

  async #sweepOne(id: string, hasTopic: boolean, owner: string | undefined): Promise<boolean> {
    const { cleaner, adopt } = this.#parts;
    const stored = await cleaner.inspect(id, hasTopic, owner);
    if (await cleaner.removeIfOver(stored)) return true;
    const { shuffle, submitted } = stored.logHeader ?? {};
    if (shuffle?.id === id && submitted && !cleaner.kept.has(id))
      await adopt?.({ ...submitted, user: shuffle.user, reducers: shuffle.reducers, shuffle: shuffle.mode }, shuffle);
    return false;
  }
}
