import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const GENRES = ['Jazz', 'Metal', 'Folk', 'Techno', 'Soul', 'Punk', 'Reggae', 'Baroque', 'Country', 'Ambient'];
const ACTS_PER_GENRE = 300;
const LISTENERS = 1500;
const FEWEST_ARTISTS = 30;
const MOST_ARTISTS = 50;
/** The share of a listener's picks that come from their own genre. */
const LOYALTY = 0.85;
const MOST_PLAYS = 5000;

/** Uniform in [0, 1). */
type Random = () => number;

/** Writes a generated user_artists.dat and artists.dat in the HetRec layout. A seed always gives the same bytes. */
export async function writeSample(directory: string, seed: number): Promise<void> {
  await mkdir(directory, { recursive: true });
  await writeFile(join(directory, 'user_artists.dat'), listeningTable(seededRandom(seed)));
  await writeFile(join(directory, 'artists.dat'), artistTable());
}

function artistId(genre: number, act: number): number {
  return genre * ACTS_PER_GENRE + act;
}

function artistTable(): string {
  const rows = ['id\tname\turl\tpictureURL\n'];
  for (const [genre, genreName] of GENRES.entries()) {
    for (let act = 1; act <= ACTS_PER_GENRE; act++) {
      const id = artistId(genre, act);
      const url = `https://example.org/artists/${id}`;
      rows.push(`${id}\tGenerated ${genreName} Act ${act}\t${url}\t${url}.jpg\n`);
    }
  }
  return rows.join('');
}

function listeningTable(random: Random): string {
  const rows = ['userID\tartistID\tweight\n'];
  for (let user = 1; user <= LISTENERS; user++) {
    for (const artist of pickArtists(random)) rows.push(`${user}\t${artist}\t${zipfRank(random, MOST_PLAYS)}\n`);
  }
  return rows.join('');
}

function pickArtists(random: Random): number[] {
  const ownGenre = below(random, GENRES.length);
  const wanted = FEWEST_ARTISTS + below(random, MOST_ARTISTS - FEWEST_ARTISTS + 1);
  const artists = new Set<number>();
  while (artists.size < wanted) {
    const genre = random() < LOYALTY ? ownGenre : below(random, GENRES.length);
    artists.add(artistId(genre, zipfRank(random, ACTS_PER_GENRE)));
  }
  return [...artists].sort((a, b) => a - b);
}

function below(random: Random, limit: number): number {
  return Math.floor(random() * limit);
}

/** A rank from 1 to `ranks`. Its logarithm is uniform, so rank r comes up about in proportion to 1/r. */
function zipfRank(random: Random, ranks: number): number {
  return Math.floor((ranks + 1) ** random());
}

/** `Math.random` takes no seed. This is the Numerical Recipes linear congruential generator, modulo 2^32. */
function seededRandom(seed: number): Random {
  let state = seed >>> 0;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}
