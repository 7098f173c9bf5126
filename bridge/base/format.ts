import { formatSeconds } from './units.ts';

const NUMBERS = new Intl.NumberFormat('en-US');
const LISTED = 5;

export function formatCount(count: number | bigint): string {
  return NUMBERS.format(count);
}

export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** The first few, and how many more there are. */
export function listed(names: string[]): string {
  return names.slice(0, LISTED).join(', ') + (names.length > LISTED ? ` and ${names.length - LISTED} more` : '');
}

/** Without its middle, if it is longer than `most`: names, paths and keys differ at either end. */
export function abridged(text: string, most: number): string {
  const characters = [...text];
  const half = Math.floor(most / 2);
  return characters.length > most ? [...characters.slice(0, half), '…', ...characters.slice(-half)].join('') : text;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 60_000) return formatSeconds(ms);
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** 100% means done. */
export function formatProgress(fraction: number): string {
  return `${Math.min(fraction < 0.9999 ? 99 : 100, Math.round(100 * fraction))}%`;
}

/** In the reader's time zone, as 2025-01-31 14:05:09. */
export function formatTime(at: number): string {
  const local = new Date(at - new Date(at).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 19).replace('T', ' ');
}

/** For what may be read elsewhere, as 2025-01-31 14:05:09 UTC+01:00. */
export function formatZonedTime(at: number): string {
  const minutes = -new Date(at).getTimezoneOffset();
  const offset = new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
  return `${formatTime(at)} UTC${minutes === 0 ? '' : `${minutes < 0 ? '-' : '+'}${offset}`}`;
}
