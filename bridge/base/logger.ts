import { type Logger, pino } from 'pino';

export type { Logger };

/** One JSON object a line, on stdout. */
export function createLogger(name: string): Logger {
  const formatters = { level: (level: string): object => ({ level }) };
  return pino({ name, timestamp: pino.stdTimeFunctions.isoTime, formatters }, process.stdout);
}
