import morphdom from 'morphdom';
import type { Markup } from '../markup.ts';

const shown = new Map<string, string>();

export function element(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}.`);
  return found;
}

/** Changes only the nodes that differ, so the others keep their selection, focus and tooltips, and a click under way. */
export function show(panels: Record<string, Markup>): void {
  for (const [id, panel] of Object.entries(panels)) {
    const innerHTML = panel.toString();
    if (shown.get(id) === innerHTML) continue;
    morphdom(element(id), Object.assign(element(id).cloneNode(), { innerHTML }), { childrenOnly: true });
    shown.set(id, innerHTML);
  }
}
