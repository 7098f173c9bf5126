import { Worker } from 'node:worker_threads';
import { BridgeError, type ErrorCode } from '../base/errors.ts';
import { packagePath } from '../base/paths.ts';
import type { HistoryCalls } from './history-worker.ts';

interface Answer {
  id: number;
  value?: unknown;
  error?: string;
  code?: ErrorCode;
}

const MAX_WAITING = 200;

/** The daemon's way to history-worker.ts, which it starts again if that has died. */
export class History {
  readonly #home: string;
  readonly #waiting = new Map<number, (answer: Answer) => void>();
  #worker: Worker | undefined;
  #calls = 0;

  constructor(home: string) {
    this.#home = home;
  }

  async call<Name extends keyof HistoryCalls>(
    name: Name,
    ...args: Parameters<HistoryCalls[Name]>
  ): Promise<ReturnType<HistoryCalls[Name]>> {
    if (this.#waiting.size >= MAX_WAITING)
      throw new BridgeError('UNREACHABLE', 'Too many requests are waiting for the journal. Try again in a moment.');
    const id = this.#calls++;
    this.#worker ??= this.#start();
    this.#worker.postMessage({ id, name, args });
    const { value, error, code } = await new Promise<Answer>((resolve) => this.#waiting.set(id, resolve));
    this.#waiting.delete(id);
    if (error !== undefined) throw code ? new BridgeError(code, error) : new Error(error);
    return value as ReturnType<HistoryCalls[Name]>;
  }

  close(): void {
    void this.#worker?.terminate();
  }

  #start(): Worker {
    const options = { workerData: this.#home, execArgv: [], resourceLimits: { maxYoungGenerationSizeMb: 4 } };
    let error = "The journal's reader has stopped.";
    return new Worker(packagePath('dist', 'lib', 'history-worker.js'), options)
      .on('message', (answer: Answer) => this.#waiting.get(answer.id)?.(answer))
      .on('error', ({ message }) => {
        error = message;
      })
      .on('exit', () => {
        this.#worker = undefined;
        for (const [id, resolve] of this.#waiting) resolve({ id, error });
      });
  }
}
