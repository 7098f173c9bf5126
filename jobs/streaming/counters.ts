/** Hadoop counters, summed here because Hadoop parses every `reporter:` line that it is sent. */
export class Counters {
  readonly #amounts = new Map<string, number>();

  /** `counter` is `group,name`. */
  add(counter: `${string},${string}`, amount = 1): void {
    this.#amounts.set(counter, (this.#amounts.get(counter) ?? 0) + amount);
  }

  /** The stderr lines for everything added since the last call. */
  drain(): string {
    const lines = [...this.#amounts].map(([counter, amount]) => `reporter:counter:${counter},${amount}\n`);
    this.#amounts.clear();
    return lines.join('');
  }
}
