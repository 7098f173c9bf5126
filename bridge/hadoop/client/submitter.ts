import { BridgeError } from '../../base/errors.ts';
import { writeForm } from '../../base/form.ts';
import type { ClientProcess } from './process.ts';
import { CLIENT, type ClientMessage, type Question } from './protocol.ts';

/** These take as long as the files are many or large. */
const BULK: Question['ask'][] = ['files', 'split', 'fetch'];
const BULK_MS = 1_800_000;

/** What Hadoop's client says once a restarted JobTracker has lost the job. */
const FORGOTTEN_JOB = /been removed/;

export function clientEnded(): BridgeError {
  return new BridgeError('CLIENT_ENDED', 'the Hadoop client has ended');
}

export type SubmitterLink = Pick<ClientProcess, 'receive' | 'send' | 'exchange' | 'exited' | 'close'>;

/** Whoever describes a job, submits it as it is told to, and answers questions about it. */
export class Submitter {
  readonly link: SubmitterLink;

  constructor(link: SubmitterLink) {
    this.link = link;
  }

  instruct(instructions: ClientMessage<'instructions'>): void {
    this.link.send(writeForm(CLIENT.instructions, instructions));
  }

  async ask<Name extends Question['ask']>(
    ask: Name,
    details: Partial<Question> = {},
    signal?: AbortSignal,
  ): Promise<ClientMessage<Name>> {
    const ms = BULK.includes(ask) ? BULK_MS : undefined;
    const form = await this.link.exchange(writeForm(CLIENT.question, { ask, from: 0, ...details }), ms, signal);
    if (form?.type === ask) return form.as<unknown>(CLIENT[ask]) as ClientMessage<Name>;
    if (!form) throw clientEnded();
    const { error } = form.as(CLIENT.failure);
    throw new BridgeError(FORGOTTEN_JOB.test(error) ? 'NOT_FOUND' : 'UNREACHABLE', error);
  }
}
