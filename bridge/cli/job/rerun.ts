import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { BridgeError } from '../../base/errors.ts';
import { isFile } from '../../base/files.ts';
import { defaultHome } from '../../base/paths.ts';
import { connectMaster } from '../../config/hadoop.ts';
import { ownJob } from '../../debug/own-job.ts';
import { canonicalJobId } from '../../hadoop/ids.ts';
import {
  mergeOptions,
  type Option,
  parseArguments,
  shippedName,
  valuesOf,
  writeArguments,
} from '../../job/arguments.ts';
import { wordsOf } from '../../job/job-spec.ts';
import { print, say } from '../output/terminal.ts';
import { OWN_FLAGS, submit } from './streaming.ts';

const VOUCH = '--keep-maps';
const ALL_MAPS = '--all-maps';

const HELP = `Usage: mrbridge job rerun JOB [${VOUCH} | ${ALL_MAPS}] [--json] [--detach] [generic and streaming options]

Submits one of your jobs again, with its shipped files as they are now, and takes over the output folder that it left.
No mapper runs whose output is kept and still holds. Options replace the job's own, and files are added to its own.

  ${VOUCH}   vouch that the mapper and combiner would write the same, though their files or variables have changed
  ${ALL_MAPS}    run every mapper, as when one reads a database or a file that is not shipped, and that has changed

Examples:
  mrbridge job rerun job_202501311405_0007
  mrbridge job rerun job_202501311405_0007 -reducer new.py -output counts2`;

/** A new command's script is shipped along, where the user has not said so. */
function missingScripts(earlier: Option[], given: Option[]): Option[] {
  const shipped = valuesOf([...earlier, ...given], 'file', 'files', 'cacheFile').map(shippedName);
  const scripts = valuesOf(given, 'mapper', 'combiner', 'reducer')
    .flatMap(wordsOf)
    .filter((word) => /^(\.\/)?[^/]+\.\w+$/.test(word) && !shipped.includes(basename(word)) && isFile(resolve(word)));
  for (const script of new Set(scripts)) say(`Shipping ${script} too.`);
  return [...new Set(scripts)].map((value) => ({ name: 'files', value }));
}

export async function rerun(words: string[]): Promise<number> {
  const [id, ...args] = words.filter((word) => ![VOUCH, ALL_MAPS, ...OWN_FLAGS].includes(word));
  if (id === undefined || [id, args[0]].some((word) => word === '--help' || word === '-h')) {
    print(HELP);
    return id === undefined ? 1 : 0;
  }
  const [vouched, allMaps] = [VOUCH, ALL_MAPS].map((flag) => words.includes(flag));
  if (vouched && allMaps)
    throw new BridgeError('BAD_CONFIG', `${VOUCH} and ${ALL_MAPS} contradict each other. Give only one.`);
  const job = canonicalJobId(id);
  if (!job)
    throw new BridgeError('BAD_FORMAT', `"${id}" is not a job id. Name the job first; see "mrbridge job list".`);
  const { saved, settings } = ownJob(defaultHome(), job);
  if (!saved.end && (await connectMaster(settings).stateOf(job)) === 'running')
    throw new BridgeError(
      'REFUSED',
      `${job} is still running. Wait for it, or end it with "mrbridge job kill ${job}".`,
    );
  if (!existsSync(saved.cwd))
    throw new BridgeError('NOT_FOUND', `${job} was submitted from ${saved.cwd}, which has gone. Submit it anew.`);
  const [earlier, given] = [saved.args, args].map(parseArguments);
  const merged = mergeOptions(earlier, [...given, ...missingScripts(earlier, given)], process.cwd());
  return submit([...writeArguments(merged), ...words.filter((word) => OWN_FLAGS.includes(word))], false, {
    cwd: saved.cwd,
    rerun: { earlier: saved, vouched, allMaps },
  });
}
