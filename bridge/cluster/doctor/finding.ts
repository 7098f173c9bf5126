import { messageOf } from '../../base/errors.ts';

/** The outcome of one check. A note is something optional that is absent, or something that could not be checked. */
export type Finding =
  | { check: string; status: 'ok'; detail: string }
  | { check: string; status: 'note' | 'failed'; detail: string; remedy: string };

export function ok(check: string, detail: string): Finding {
  return { check, status: 'ok', detail };
}

export function note(check: string, detail: string, remedy: string): Finding {
  return { check, status: 'note', detail, remedy };
}

export function failed(check: string, detail: string, remedy: string): Finding {
  return { check, status: 'failed', detail, remedy };
}

export function anyFailed(findings: Finding[]): boolean {
  return findings.some(({ status }) => status === 'failed');
}

/** Runs a check that describes what it found, or throws. */
export async function runCheck(check: string, remedy: string, work: () => Promise<string>): Promise<Finding> {
  try {
    return ok(check, await work());
  } catch (error) {
    return failed(check, messageOf(error), remedy);
  }
}
