/** Between steps an artist travels as `id:listeners`, so a reducer has both terms of a cosine without a join. */
export interface Artist {
  id: number;
  listeners: number;
}

export function formatArtist({ id, listeners }: Artist): string {
  return `${id}:${listeners}`;
}

export function parseArtist(text: string): Artist {
  const colon = text.indexOf(':');
  return { id: Number(text.slice(0, colon)), listeners: Number(text.slice(colon + 1)) };
}
