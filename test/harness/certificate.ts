import { join } from 'node:path';
import { execa } from 'execa';
import { findJdk } from '../../bridge/toolchain/jdk.ts';

export const STORE_PASSWORD = 'test-only';

/** Makes a certificate for loopback that is its own authority: store.p12 for Java, and ca.pem and key.pem. */
export async function makeCertificate(folder: string) {
  const run = (program: string, ...args: string[]) => execa(program, args, { cwd: folder });
  const keytool = (...args: string[]) =>
    run(join(findJdk().home, 'bin', 'keytool'), ...args, '-keystore', 'store.p12', '-storepass', STORE_PASSWORD);
  await keytool('-genkeypair', '-keyalg', 'EC', '-dname', 'CN=test', '-ext', 'SAN=ip:127.0.0.1,dns:localhost');
  await keytool('-exportcert', '-rfc', '-file', 'ca.pem');
  await run(
    'openssl',
    'pkcs12',
    '-in',
    'store.p12',
    '-passin',
    `pass:${STORE_PASSWORD}`,
    '-nocerts',
    '-nodes',
    '-out',
    'key.pem',
  );
}
