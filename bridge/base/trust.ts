import tls from 'node:tls';
import { readIfPresent } from './files.ts';

/** Where Debian's and Red Hat's families keep the authorities that an administrator has installed. */
const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt'];

let fromClient: string | undefined;
let shared: tls.SecureContext | undefined;

/** What the user has told Node to trust. A job takes it along, since its tasks do not get the user's environment. */
export function extraAuthorities(): string | undefined {
  const file = process.env.NODE_EXTRA_CA_CERTS;
  return file ? readIfPresent(file) : undefined;
}

/** Must come before the first connection. */
export function alsoTrust(pem: string | undefined): void {
  fromClient = pem;
}

/** Node by itself trusts only the list that it was built with. */
export function authorities(): string[] {
  const installed = (process.env.SSL_CERT_FILE ? [process.env.SSL_CERT_FILE] : SYSTEM_BUNDLES).map(readIfPresent);
  return [...tls.rootCertificates, ...installed, extraAuthorities(), fromClient].filter((pem) => pem !== undefined);
}

export function defaultSecureContext(): tls.SecureContext {
  shared ??= tls.createSecureContext({ ca: authorities() });
  return shared;
}
