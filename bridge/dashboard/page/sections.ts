import type { Markup } from '../markup.ts';

const shown = new Map<string, string>();
/** What is to be drawn once the pointer is up. A click is lost if its target is replaced between press and release. */
let held: Record<string, Markup> | undefined;

addEventListener('pointerdown', () => {
  held ??= {};
});
for (const event of ['pointerup', 'pointercancel', 'contextmenu', 'blur']) {
  // After the click, which follows the release.
  addEventListener(event, () =>
    setTimeout(() => {
      const panels = held;
      held = undefined;
      if (panels) show(panels);
    }),
  );
}

export function element(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}.`);
  return found;
}

/** Redraws only the sections that changed, so the others keep their selected text and their tooltips. */
export function show(panels: Record<string, Markup>): void {
  if (held) return void Object.assign(held, panels);
  const focused = document.activeElement?.id;
  for (const [id, panel] of Object.entries(panels)) {
    const text = panel.toString();
    if (shown.get(id) !== text) element(id).innerHTML = text;
    shown.set(id, text);
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}
