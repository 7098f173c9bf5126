import type { Counters } from '../streaming/counters.ts';
import { reducer } from '../streaming/reducer.ts';
import type { Stage } from '../streaming/stage.ts';
import { type Artist, parseArtist } from './artist.ts';
import { formatRow } from './row.ts';

const NEIGHBOURS = 10;

interface Neighbour extends Artist {
  coListeners: number;
}

/** `artist <tab> other artist`, once per co-listener → a row for each of the artist's nearest neighbours. */
export function nearestReducer(names: ReadonlyMap<number, string>, counters: Counters): Stage {
  const nameOf = (id: number) => names.get(id) ?? `(artist ${id})`;

  return reducer((key) => {
    const coListeners = new Map<string, number>();
    return {
      add: (other) => coListeners.set(other, (coListeners.get(other) ?? 0) + 1),
      finish() {
        const artist = parseArtist(key);
        if (!names.has(artist.id)) counters.add('Similarity,Artists without a name');
        return nearest(coListeners).map((neighbour, index) =>
          formatRow({
            id: artist.id,
            name: nameOf(artist.id),
            listeners: artist.listeners,
            rank: index + 1,
            neighbourId: neighbour.id,
            neighbourName: nameOf(neighbour.id),
            coListeners: neighbour.coListeners,
            cosine: neighbour.coListeners / Math.sqrt(artist.listeners * neighbour.listeners),
          }),
        );
      },
    };
  });
}

function nearest(coListenersByArtist: ReadonlyMap<string, number>): Neighbour[] {
  const neighbours: Neighbour[] = [];
  for (const [other, coListeners] of coListenersByArtist) {
    const { id, listeners } = parseArtist(other);
    neighbours.push({ id, listeners, coListeners });
  }
  return neighbours.sort((a, b) => closeness(b) - closeness(a) || a.id - b.id).slice(0, NEIGHBOURS);
}

/**
 * Orders one artist's neighbours as the cosine does. It is a single division of whole numbers, so equal cosines tie
 * exactly; through a square root, 1/√3 and 3/√27 can differ in the last bit.
 */
function closeness({ coListeners, listeners }: Neighbour): number {
  return (coListeners * coListeners) / listeners;
}
