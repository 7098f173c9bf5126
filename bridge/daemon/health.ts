import type { Clock } from '../base/clock.ts';
import { hasCode } from '../base/errors.ts';
import { withDeadline } from '../base/waiting.ts';
import { connectHdfs, hadoopUser } from '../config/hadoop.ts';
import type { Settings } from '../config/schema.ts';
import type { Master } from '../hadoop/master.ts';
import type { Health } from '../history/views.ts';
import { Probe } from './probe.ts';

/** A reader waits this long for a service, and is then given its last answer. */
const ANSWER_MS = 500;

/** Those of the local cluster that the daemon belongs to, if it does. */
export type StoppedServices = () => string[];

/** Finds out what the daemon's own work does not tell it: whether HDFS, the master and the workers are there. */
export class HealthCheck {
  readonly workers: Probe<number>;
  readonly #hdfs: Probe<boolean>;
  readonly #stopped: StoppedServices;

  constructor(settings: Settings, master: Master, stopped: StoppedServices, clock: Clock) {
    const askHdfs = async (): Promise<unknown> =>
      connectHdfs(settings, await hadoopUser(settings), 0).query('/', 'GETFILESTATUS');
    this.workers = new Probe(() => master.countWorkers(), clock);
    // A refusal is an answer too.
    this.#hdfs = new Probe(
      () =>
        askHdfs().then(
          () => true,
          (error) => !hasCode(error, 'UNREACHABLE'),
        ),
      clock,
    );
    this.#stopped = stopped;
  }

  /** Where the plugin reports, it counts the workers, and the master need not be asked. */
  async check(asksMaster: boolean): Promise<Health> {
    const refresh = () => Promise.all([this.#hdfs.refresh(), asksMaster && this.workers.refresh()]);
    await withDeadline(ANSWER_MS, undefined, refresh).catch(() => {});
    return { hdfsAnswers: this.#hdfs.read(), stoppedServices: this.#stopped() };
  }
}
