import { hasOnlyTokens } from '../../config/hadoop.ts';
import type { Settings } from '../../config/schema.ts';
import type { ClientMessage } from '../../hadoop/client/protocol.ts';
import { compareWithCluster } from '../../hadoop/conf/same-cluster.ts';
import { familyOf } from '../../hadoop/versions.ts';
import { type JobSpec, jobSpecOf } from '../../job/job-spec.ts';

/** The job that Hadoop's client has described, and how it stands to the cluster of these settings. */
export async function specOfParsed(
  parsed: ClientMessage<'parsed'>,
  args: string[],
  cwd: string,
  settings: Settings,
): Promise<JobSpec> {
  const family = familyOf(settings);
  const same = await compareWithCluster(parsed.conf, settings, family);
  return {
    ...jobSpecOf(parsed, args, cwd, { version: settings['hadoop.version'], family }),
    // Under Kerberos, tasks reach their segments through the job's own settings for HDFS.
    otherCluster: !same.master || (settings['hadoop.kerberos'] && !same.fileSystem),
    tokensOnly: await hasOnlyTokens(settings),
  };
}
