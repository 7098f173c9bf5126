import { join } from 'node:path';
import { execa } from 'execa';
import { cachedFolder } from '../../bridge/base/files.ts';
import { cachePath } from '../../bridge/base/paths.ts';

/** The folder into which conda-forge's build of a program is installed, on first use. */
export async function condaPackage(spec: string): Promise<string> {
  const folder = await cachedFolder(cachePath(`conda-${spec.replace('=', '-')}`), async (temporary) => {
    const args = [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      join(temporary, 'prefix'),
      '--channel',
      'conda-forge',
      spec,
    ];
    await execa('micromamba', args, { env: { PATH: `${process.env.PATH}:/usr/local/bin` } }).catch((cause) => {
      throw new Error(`This needs micromamba, to install ${spec} from conda-forge.`, { cause });
    });
  });
  return join(folder, 'prefix');
}
