import { writeForm } from '../../base/form.ts';
import type { ClientProcess } from './process.ts';
import { type Ask, CLIENT, type ClientMessage } from './protocol.ts';

export type SubmitterLink = Pick<ClientProcess, 'receive' | 'send' | 'ask' | 'exited' | 'close'>;

/** Whoever describes a job, submits it as it is told to, and answers questions about it. */
export class Submitter {
  readonly link: SubmitterLink;
  readonly ask: Ask;
  isInstructed = false;

  constructor(link: SubmitterLink) {
    this.link = link;
    this.ask = link.ask;
  }

  instruct(instructions: ClientMessage<'instructions'>): void {
    this.isInstructed = true;
    this.link.send(writeForm(CLIENT.instructions, instructions));
  }
}
