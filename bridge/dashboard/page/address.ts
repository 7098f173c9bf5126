// All that a reader has chosen is in the address, so that it can be reloaded, gone back to and passed on.

/** What the list of jobs shows. */
export interface ListChoice {
  q: string;
  state: string;
  /** Where each page after the first starts, up to the one that is shown. */
  pages: string[];
}

export function chosenList(): ListChoice {
  const parameters = new URLSearchParams(location.search);
  return { q: parameters.get('q') ?? '', state: parameters.get('state') ?? '', pages: parameters.getAll('page') };
}

export function addressOf({ q, state, pages }: ListChoice): string {
  const given = [['q', q], ['state', state], ...pages.map((page) => ['page', page])];
  const search = new URLSearchParams(given.filter(([, value]) => value)).toString();
  return location.pathname + (search && `?${search}`) + location.hash;
}
