import { SECRETS, variableOf } from '../config/schema.ts';
import type { HadoopClient } from '../hadoop/client/client.ts';
import { ClientProcess } from '../hadoop/client/process.ts';
import { Submitter } from '../hadoop/client/submitter.ts';
import type { Family } from '../hadoop/family.ts';
import type { JobEvent } from '../job/events.ts';

/** Starts the JVM that parses a streaming job's arguments: BridgeSubmitter.java. */
export function startSubmitter(
  client: HadoopClient,
  family: Family,
  args: string[],
  cwd: string,
  emit: (event: JobEvent) => void,
): Submitter {
  const launch = client('org.apache.hadoop.streaming.BridgeSubmitter', args, family.clientJvmFlags);
  // In Hadoop's local mode, users' programs inherit this environment.
  const env = { ...launch.env, ...Object.fromEntries(SECRETS.map((name) => [variableOf(name), undefined])) };
  return new Submitter(
    new ClientProcess({ ...launch, env }, cwd, (stream, text) => {
      // The list of what went into the job's jar would spoil a result on stdout.
      if (!text.startsWith('packageJobJar:')) emit({ type: 'printed', stream, text });
    }),
  );
}
