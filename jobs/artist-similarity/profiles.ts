import { reducer } from '../streaming/reducer.ts';
import type { Stage } from '../streaming/stage.ts';
import { type Artist, formatArtist, parseArtist } from './artist.ts';

/** `artist <tab> user` → `user <tab> artist:listeners`. Duplicate rows meet here, whichever splits they were in. */
export function listenerReducer(): Stage {
  return reducer((id) => {
    const users = new Set<number>();
    return {
      add: (user) => users.add(Number(user)),
      finish() {
        const artist = formatArtist({ id: Number(id), listeners: users.size });
        return [...users].sort((a, b) => a - b).map((user) => `${user}\t${artist}\n`);
      },
    };
  });
}

/** `user <tab> artist:listeners` → the user's profile: one line with all their artists, separated by spaces. */
export function profileReducer(): Stage {
  return reducer((user) => {
    const artists: Artist[] = [];
    return {
      add: (artist) => artists.push(parseArtist(artist)),
      finish() {
        artists.sort((a, b) => a.id - b.id);
        return [`${user}\t${artists.map(formatArtist).join(' ')}\n`];
      },
    };
  });
}
