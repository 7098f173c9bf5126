import { delimiter } from 'node:path';
import { BridgeError } from '../base/errors.ts';
import { writeForm } from '../base/form.ts';
import { packagePath } from '../base/paths.ts';
import { SECRETS, variableOf } from '../config/schema.ts';
import type { HadoopClient } from '../hadoop/client.ts';
import { ClientProcess } from '../hadoop/client-process.ts';
import { CLIENT, type ClientMessage, type Question } from '../hadoop/client-protocol.ts';
import type { Family } from '../hadoop/family.ts';
import { javaParts } from '../hadoop/java-parts.ts';
import type { JobEvent } from './events.ts';

/** These take as long as the files are many or large. */
const BULK: Question['ask'][] = ['files', 'split', 'fetch'];
const BULK_MS = 1_800_000;

/** What Hadoop's client says once a restarted JobTracker has lost the job. */
const FORGOTTEN_JOB = /been removed/;

export function clientEnded(): BridgeError {
  return new BridgeError('CLIENT_ENDED', 'the Hadoop client has ended');
}

export type SubmitterLink = Pick<ClientProcess, 'receive' | 'send' | 'exchange' | 'exited' | 'close'>;

/** Starts the JVM that parses a streaming job's arguments: BridgeSubmitter.java. */
export function startSubmitter(
  client: HadoopClient,
  family: Family,
  args: string[],
  cwd: string,
  emit: (event: JobEvent) => void,
): Submitter {
  const shipped = [javaParts(family).adapterClasses, packagePath('dist', 'task')].join(delimiter);
  const launch = client('org.apache.hadoop.streaming.BridgeSubmitter', [shipped, ...args], family.clientJvmFlags);
  // In Hadoop's local mode, users' programs inherit this environment.
  const env = { ...launch.env, ...Object.fromEntries(SECRETS.map((name) => [variableOf(name), undefined])) };
  return new Submitter(
    new ClientProcess({ ...launch, env }, cwd, (stream, text) => {
      // Streaming's list of what went into the job's jar would name the adapter as if it were the user's.
      if (!text.startsWith('packageJobJar:')) emit({ type: 'printed', stream, text });
    }),
  );
}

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
