import { statfsSync } from 'node:fs';

/** A folder that cannot say is tried like any other. */
function lacksRoom(folder: string, bytes: number): boolean {
  try {
    const { bavail, bsize } = statfsSync(folder);
    return bavail * bsize < bytes;
  } catch {
    return false;
  }
}

/** Deals spills out over a worker's folders, each of which is usually a disk. */
export class SpillFolders {
  readonly #folders: string[];
  /** Random, so that a worker's reducers do not all start on one disk. */
  #turn: number;

  constructor(folders: string[]) {
    this.#folders = folders;
    this.#turn = Math.floor(Math.random() * folders.length);
  }

  /** All of them, in the order in which the next spill should try them. Those with no room for it come last. */
  next(bytes: number): string[] {
    const first = this.#turn++ % this.#folders.length;
    const inTurn = [...this.#folders.slice(first), ...this.#folders.slice(0, first)];
    const full = inTurn.filter((folder) => lacksRoom(folder, bytes));
    return [...inTurn.filter((folder) => !full.includes(folder)), ...full];
  }
}
