import type { Markup } from '../markup.ts';

const shown = new Map<string, string>();

export function element(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}.`);
  return found;
}

/** Redraws only the sections that changed, so the others keep their selected text and their tooltips. */
export function show(panels: Record<string, Markup>): void {
  const focused = document.activeElement?.id;
  for (const [id, panel] of Object.entries(panels)) {
    const text = panel.toString();
    if (shown.get(id) !== text) element(id).innerHTML = text;
    shown.set(id, text);
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}
