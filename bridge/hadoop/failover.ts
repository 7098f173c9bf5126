import { BridgeError } from '../base/errors.ts';

/** A server that is silent for this long may be frozen, so the next is asked beside it. A standby does no harm. */
const HEAD_START_MS = 2000;

/** By list: the server that answered last. */
const active = new Map<string, string>();

/** The answer of a server that is not the active one. */
export class StandbyError extends Error {}

/** The servers in a list with commas, starting with the one that was last known to be active. */
export function serversIn(list: string): string[] {
  const servers = list.split(',');
  return servers.toSorted((a, b) => Number(b === active.get(list)) - Number(a === active.get(list)));
}

/**
 * Puts a question to a master's servers until one answers it. A BridgeError is an answer too; any other fault passes
 * the question on. The signal aborts for a server that another has overtaken.
 */
export function askActive<T>(list: string, question: (server: string, signal: AbortSignal) => Promise<T>): Promise<T> {
  const waiting = serversIn(list);
  const underWay = new Set<AbortController>();
  let fault: unknown;
  let headStart: NodeJS.Timeout | undefined;
  return new Promise<T>((resolve, reject) => {
    const askNext = (): void => {
      clearTimeout(headStart);
      const server = waiting.shift();
      if (server === undefined) return;
      const own = new AbortController();
      underWay.add(own);
      headStart = setTimeout(askNext, HEAD_START_MS);
      const answered = (): void => {
        if (!own.signal.aborted) active.set(list, server);
      };
      question(server, own.signal)
        .finally(() => underWay.delete(own))
        .then(
          (answer) => {
            answered();
            resolve(answer);
          },
          (error) => {
            if (error instanceof BridgeError) {
              answered();
              return reject(error);
            }
            if (fault === undefined || fault instanceof StandbyError) fault = error;
            askNext();
            if (underWay.size === 0) reject(fault);
          },
        );
    };
    askNext();
  }).finally(() => {
    clearTimeout(headStart);
    waiting.length = 0;
    for (const overtaken of underWay) overtaken.abort();
  });
}
