import test from 'ava';
import { sharedCluster } from '../harness/jobs.ts';
import { startMapEffects } from '../harness/map-effects.ts';
import { membersOf } from '../harness/signals.ts';

const driver = sharedCluster();

/** Committed files then stay under the master's own folder, and the next master takes none of them over. */
const NO_RECOVERY = {
  'mapreduce.fileoutputcommitter.algorithm.version': 1,
  'yarn.app.mapreduce.am.job.recovery.enable': false,
};

for (const [kind, part] of [
  ['Java', 'early\t2\nlate\t2\n'],
  ['Streaming', 'early\t\nlate\t\n'],
]) {
  test(`a ${kind} job keeps the side files of a map that ended under a master that is then killed`, async (t) => {
    const job = await startMapEffects(driver, kind, { ...NO_RECOVERY, 'side.files': true });
    const application = job.id().replace('job', 'application');
    const masters = membersOf(driver).filter(
      ({ command }) => /^\S*java .*MRAppMaster/.test(command) && command.includes(application),
    );
    t.is(masters.length, 1);
    process.kill(masters[0].pid, 'SIGKILL');
    job.open();
    const { exitCode, parts, log } = await job.finished();
    t.is(exitCode, 0, log);
    t.regex(log, /Shuffle: auto/);
    t.notRegex(log, /Shuffle: stock/);
    t.deepEqual(parts, [part]);
    const sides = [...(await driver.list(job.output))].filter(([name]) => name.startsWith('side-'));
    t.deepEqual(Object.fromEntries(sides), { 'side-early': 5, 'side-late': 4 });
  });
}
