import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';

export const REALM = 'MRBRIDGE.TEST';

/** Makes a realm whose KDC listens on loopback, with one keytab for all of `principals`. */
export async function makeRealm(folder: string, port: number, principals: string[]) {
  mkdirSync(folder, { recursive: true });
  const [config, keytab] = ['krb5.conf', 'keytab'].map((name) => join(folder, name));
  const lines = [
    ...['[libdefaults]', `default_realm = ${REALM}`, 'dns_lookup_kdc = false', 'dns_canonicalize_hostname = false'],
    ...['udp_preference_limit = 1', '[logging]', 'kdc = STDERR', '[realms]', `${REALM} = {`],
    ...['kdc', 'kdc_listen', 'kdc_tcp_listen'].map((name) => `${name} = 127.0.0.1:${port}`),
    ...[`database_name = ${folder}/database`, `key_stash_file = ${folder}/stash`, '}'],
  ];
  writeFileSync(config, `${lines.join('\n')}\n`);
  const env = { KRB5_CONFIG: config, KRB5_KDC_PROFILE: config, PATH: '/usr/sbin:/usr/bin' };
  await execa('kdb5_util', ['create', '-s', '-P', 'test-only'], { env }).catch((cause) => {
    throw new Error("These tests need Debian's krb5-kdc, krb5-admin-server and krb5-user.", { cause });
  });
  const input = principals.map((name) => `addprinc -randkey ${name}\nktadd -k ${keytab} ${name}\n`).join('');
  await execa('kadmin.local', ['-p', 'admin'], { env, input });
  return {
    config,
    keytab,
    service: { name: 'kdc', command: ['/usr/sbin/krb5kdc', '-n'], environment: env, ready: /commencing operation/ },
    /** Returns the variable that names the ticket. */
    async kinit(principal: string, lifetime = '1d') {
      const KRB5CCNAME = `FILE:${folder}/ticket-${principal.split('/')[0]}-${lifetime}`;
      await execa('kinit', ['-l', lifetime, '-kt', keytab, principal], { env: { ...env, KRB5CCNAME } });
      return { KRB5CCNAME };
    },
  };
}

/** A broker's settings for one listener. It has no users or passwords, so its SCRAM serves only delegation tokens. */
export function kerberosListener(name: string, keytab: string, mechanisms: string[]) {
  const own = `listener.name.${name.toLowerCase()}`;
  const moduleOf = (mechanism: string) =>
    mechanism === 'GSSAPI'
      ? `com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true keyTab="${keytab}" principal="kafka/localhost@${REALM}";`
      : 'org.apache.kafka.common.security.scram.ScramLoginModule required;';
  return {
    'sasl.kerberos.service.name': 'kafka',
    [`${own}.sasl.enabled.mechanisms`]: mechanisms.join(),
    ...Object.fromEntries(mechanisms.map((each) => [`${own}.${each.toLowerCase()}.sasl.jaas.config`, moduleOf(each)])),
  };
}
