/** One line of the final output, tab-separated in this order. */
export interface Row {
  id: number;
  name: string;
  listeners: number;
  /** 1 for the nearest neighbour. */
  rank: number;
  neighbourId: number;
  neighbourName: string;
  coListeners: number;
  cosine: number;
}

export function formatRow(row: Row): string {
  const artist = `${row.id}\t${row.name}\t${row.listeners}`;
  const neighbour = `${row.rank}\t${row.neighbourId}\t${row.neighbourName}`;
  return `${artist}\t${neighbour}\t${row.coListeners}\t${row.cosine.toFixed(6)}\n`;
}

export function parseRow(line: string): Row {
  const [id, name, listeners, rank, neighbourId, neighbourName, coListeners, cosine] = line.split('\t');
  if (cosine === undefined) throw new Error(`Not a row of the similarity job's output: ${JSON.stringify(line)}`);
  return {
    id: Number(id),
    name,
    listeners: Number(listeners),
    rank: Number(rank),
    neighbourId: Number(neighbourId),
    neighbourName,
    coListeners: Number(coListeners),
    cosine: Number(cosine),
  };
}
