// What a hooked JVM starts. HookedJobs.java is the other side, and gives its main class as the argument.

import { readIfPresent } from '../../base/files.ts';
import { writeForm } from '../../base/form.ts';
import { defaultHome } from '../../base/paths.ts';
import { useLoginOf } from '../../config/hadoop.ts';
import { formatDiagnosis } from '../../diagnosis/diagnosis.ts';
import { ClientLink } from '../../hadoop/client/link.ts';
import { CLIENT } from '../../hadoop/client/protocol.ts';
import { DriverJobs, type JobListener } from '../../submit/driver-jobs.ts';
import { JobLog } from '../output/job-log.ts';

/** Hadoop's own client prints progress, failed attempts and counters, if the driver wants them. This adds the rest. */
function listenerFor(job: string): JobListener {
  const log = new JobLog(true, 'mrbridge');
  const about = job && ` for ${job}`;
  return {
    event(event) {
      if (event.type === 'planned')
        log.line('INFO', `Shuffle: ${event.shuffle}${event.reason ? ` (${event.reason})` : ''}${about}`);
      else if (event.type === 'warning' || event.type === 'waiting') log.event(event);
    },
    result({ state, diagnosis }) {
      if (diagnosis)
        log.line(
          'ERROR',
          `${job} ${state === 'refused' ? 'was refused' : 'has failed'}.\n${formatDiagnosis(diagnosis)}`,
        );
    },
  };
}

/** A JVM tells only its arguments joined, in which a secret with a space could not be masked. */
function driverArguments(mainClass: string): string[] {
  const words = readIfPresent(`/proc/${process.ppid}/cmdline`)?.split('\0').slice(0, -1) ?? [];
  const start = words.indexOf(mainClass);
  return start < 0 ? [mainClass] : words.slice(mainClass.endsWith('.RunJar') ? start + 1 : start);
}

// What is sent to the JVM's process group is for the JVM to answer. This ends once that has.
for (const name of ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM']) process.on(name, () => {});
process.stderr.on('error', () => {});
const jvm = new ClientLink(process.stdin, process.stdout, () => {});
useLoginOf(jvm);
const jobs = new DriverJobs({ home: defaultHome(), args: driverArguments(process.argv[2]), listenerFor });
jvm.send(writeForm(CLIENT.answer, { text: await jobs.listen() }));
