import { InvalidArgumentError } from 'commander';

export interface JsonOption {
  json?: boolean;
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Use a whole number from ${min} to ${max}.`);
  };
}

export function oneOf(words: readonly string[]): (text: string) => string {
  return (text) => {
    if (words.includes(text.toLowerCase())) return text.toLowerCase();
    throw new InvalidArgumentError(`Use one of ${words.join(', ')}.`);
  };
}

/** Collects repeated `name=value` options. */
export function property(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const match = /^([^=\s]+)=(.*)$/s.exec(text);
  if (!match) throw new InvalidArgumentError('Write it as name=value.');
  return { ...earlier, [match[1]]: match[2] };
}
