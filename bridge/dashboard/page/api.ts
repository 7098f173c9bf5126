import { addressOf, chosenList } from './address.ts';

const ANSWER_MS = 5000;

/** The daemon is there, and has said what is wrong. */
export class Refusal extends Error {}

// The token is kept for this tab, and taken out of the address, which people pass on.
const given = new URLSearchParams(location.search).get('token');
if (given) {
  sessionStorage.setItem('token', given);
  history.replaceState(null, '', addressOf(chosenList()));
}

export async function get<T>(path: string, parameters: Record<string, string>): Promise<T> {
  const headers = { authorization: `Bearer ${sessionStorage.getItem('token') ?? ''}` };
  const url = `api/v1/${path}?${new URLSearchParams(parameters)}`;
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(ANSWER_MS) });
  const body = await response.json();
  if (!response.ok) throw new Refusal(body.error);
  return body;
}
