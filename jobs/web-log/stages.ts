import type { Counters } from '../streaming/counters.ts';
import { reducer } from '../streaming/reducer.ts';
import { NO_OUTPUT, type Stage } from '../streaming/stage.ts';
import { parseRequest } from './request.ts';

/** A log holds whatever bytes its clients sent. They reach the report unchanged. */
const encoding = 'latin1';

export function requestMapper(counters: Counters): Stage {
  return {
    encoding,
    read(line) {
      if (line.trim() === '') return NO_OUTPUT;
      const request = parseRequest(line);
      if (request === undefined) {
        counters.add('Web log,Malformed lines');
        return NO_OUTPUT;
      }
      counters.add('Web log,Requests');
      const traffic = `\t1\t${request.bytes}\n`;
      return [`hour ${request.hour}${traffic}status ${request.status}${traffic}url ${request.url}${traffic}`];
    },
  };
}

/** Writes what it reads, `key <tab> requests <tab> bytes`, so it is the combiner too. */
export function sumTraffic(): Stage {
  const sum = reducer((key) => {
    let requests = 0;
    // Past 2^53 a floating-point sum would depend on the order of its terms.
    let bytes = 0n;
    return {
      add(traffic) {
        const tab = traffic.indexOf('\t');
        requests += Number(traffic.slice(0, tab));
        bytes += BigInt(traffic.slice(tab + 1));
      },
      finish: () => [`${key}\t${requests}\t${bytes}\n`],
    };
  });
  return { ...sum, encoding };
}
