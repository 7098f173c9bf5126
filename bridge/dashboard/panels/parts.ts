import { type Content, html, type Markup } from '../markup.ts';

// The daemon's content security policy forbids style attributes, so whatever has a size from the data is SVG.

export function percent(part: number, whole: number): string {
  return `${(whole > 0 ? 100 * Math.min(1, Math.max(0, part / whole)) : 0).toFixed(3)}%`;
}

export function card(title: string, body: Content, aside: Content = ''): Markup {
  return html`<div class="card"><div class="heading"><h3>${title}</h3><span>${aside}</span></div>${body}</div>`;
}

export function note(text: string): Markup {
  return html`<p class="note">${text}</p>`;
}

export function badge(kind: string, text = kind): Markup {
  return html`<span class="badge ${kind}">${text}</span>`;
}

export function legend(entries: [colour: string, label: string][]): Markup {
  return html`${entries.map(([colour, label]) => html`<span class="key"><i class="${colour}"></i>${label}</span>`)}`;
}

export function meter(colour: string, part: number, whole: number): Markup {
  return html`<svg class="meter" aria-hidden="true"><rect class="${colour}" width="${percent(part, whole)}" height="100%"/></svg>`;
}

export function axisEnds(...labels: string[]): Markup {
  return html`<div class="ends">${labels.map((label) => html`<span>${label}</span>`)}</div>`;
}

export function table(headings: string[], rows: Content[][]): Markup {
  return html`<table>
    <thead><tr>${headings.map((heading) => html`<th>${heading}</th>`)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>
  </table>`;
}

/** Neighbours that share one row, column or bar: from `first` up to but not including `end`. */
export interface Group {
  first: number;
  end: number;
}

/** Folds `count` tasks into at most `most` groups, as the daemon folds a tag's columns. */
export function fold(count: number, most: number): Group[] {
  const groups = Math.min(count, most);
  const edge = (group: number): number => Math.ceil((group * count) / groups);
  return Array.from({ length: groups }, (_, group) => ({ first: edge(group), end: edge(group + 1) }));
}

export function nameGroup(noun: string, { first, end }: Group): string {
  return end - first === 1 ? `${noun} ${first}` : `${noun}s ${first}–${end - 1}`;
}

export function membersOf<T>(byNumber: Record<number, T>, { first, end }: Group): T[] {
  return Array.from({ length: end - first }, (_, i) => byNumber[first + i]).filter((member) => member !== undefined);
}
