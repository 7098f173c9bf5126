// What can be checked from this machine, without a job.

import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { shufflesDirectory } from '../../config/connections.ts';
import {
  connectHdfs,
  connectMaster,
  hadoopUser,
  hasOnlyTokens,
  helperOf,
  installationOf,
  masterAddress,
} from '../../config/hadoop.ts';
import type { Settings } from '../../config/schema.ts';
import { RUN_KINIT } from '../../hadoop/client/helper.ts';
import type { WebHdfs } from '../../hadoop/hdfs/webhdfs.ts';
import { prepareDirectory } from '../../shuffle/lifetime/storage.ts';
import { profileOf } from '../../toolchain/profiles.ts';
import { prepareToolkit } from '../../toolchain/toolkit.ts';
import { readClusterConf } from '../attach/conf-directory.ts';
import { detectVersion } from '../attach/inquiry.ts';
import { type Finding, failed, runCheck } from './finding.ts';

const RETRY_TIMEOUT_MS = 3000;

/** Lends `work` a folder in HDFS, and removes it afterwards. */
export async function withScratch<T>(
  settings: Settings,
  work: (hdfs: WebHdfs, folder: string) => Promise<T>,
): Promise<T> {
  const user = await hadoopUser(settings);
  const hdfs = connectHdfs(settings, user, RETRY_TIMEOUT_MS);
  const folder = `${shufflesDirectory(settings, user)}/doctor-${randomBytes(4).toString('hex')}`;
  await prepareDirectory(settings, hdfs);
  try {
    return await work(hdfs, folder);
  } finally {
    // A failure here would hide the one that matters.
    await hdfs.remove(folder).catch(() => {});
  }
}

export function checkJava(settings: Settings, say: (line: string) => void): Promise<Finding> {
  const command = installationOf(settings)?.command;
  if (command) {
    return runCheck(
      'java',
      `Check that "${command} version" works. If it has moved, run "mrbridge attach" again.`,
      async () => {
        const helper = helperOf(settings);
        return `${command} runs Hadoop ${await helper.ask('build')}`;
      },
    );
  }
  return runCheck('java', 'Install JDK 17 and Maven on this machine, or point JAVA_HOME at a JDK.', async () => {
    const { jdk, profile } = await prepareToolkit(profileOf(settings['hadoop.version']), say);
    return `JDK ${jdk.version}, with the jars of Hadoop ${profile.version}`;
  });
}

export function checkAdapter(settings: Settings): Promise<Finding> {
  return runCheck('adapter', "Jobs will run on Hadoop's own shuffle. Please report this release.", async () => {
    const missingApi = await helperOf(settings).ask('missingApi', { about: 'job' });
    if (missingApi) throw new Error(`This Hadoop has no ${missingApi} of the kind that the bridge needs.`);
    return 'this Hadoop has all that the bridge needs';
  });
}

export function checkKerberos(settings: Settings): Promise<Finding> {
  return runCheck('kerberos', 'Nothing else can be checked without a login.', async () => {
    if (await hasOnlyTokens(settings))
      throw new Error(`There are only delegation tokens, so jobs run on Hadoop's own shuffle. ${RUN_KINIT}`);
    return `logged in as ${await hadoopUser(settings)}`;
  });
}

export function checkConf(settings: Settings): Promise<Finding> {
  const remedy = 'Jobs read this directory each time. Restore it, or run "mrbridge attach" with another.';
  return runCheck(
    'conf',
    remedy,
    async () => readClusterConf(settings['hadoop.conf'], '', settings['hdfs.uri']).directory,
  );
}

export function checkWebHdfs(settings: Settings): Promise<Finding> {
  const remedy =
    'Set dfs.webhdfs.enabled=true on the NameNode and DataNodes, make their names resolve on this machine, ' +
    `and let this user write to ${settings['hdfs.directory']} or change mrbridge.hdfs.directory.`;
  return runCheck('webhdfs', remedy, () =>
    withScratch(settings, async (hdfs, folder) => {
      const content = randomBytes(16);
      const { path } = await hdfs.create(`${folder}/probe`, [content]);
      if (!content.equals(await buffer(hdfs.read({ path }, 0, content.length))))
        throw new Error('A file came back changed.');
      // Under Kerberos its bytes have gone another way.
      if (!(await hdfs.query(path, 'GETFILESTATUS'))) throw new Error('WebHDFS does not show a file that was written.');
      return `wrote and read a file in the HDFS at ${settings['hdfs.url']}`;
    }),
  );
}

export async function checkMaster(settings: Settings): Promise<{ finding: Finding; workers: number }> {
  const address = masterAddress(settings);
  let workers = 0;
  const remedy = 'Start the master. If it has moved or been upgraded, run "mrbridge attach" again.';
  const finding = await runCheck('master', remedy, async () => {
    const master = connectMaster(settings);
    const version = await detectVersion(master, address);
    if (version !== settings['hadoop.version'] && !installationOf(settings)) {
      throw new Error(`${address} runs Hadoop ${version}, but this home is set up for ${settings['hadoop.version']}.`);
    }
    workers = await master.countWorkers();
    return `Hadoop ${version} at ${address}; workers: ${workers}`;
  });
  if (finding.status !== 'ok' || workers > 0) return { finding, workers };
  return {
    finding: failed('master', `${address} has no workers.`, 'Start them, and their relays if they have any.'),
    workers,
  };
}
