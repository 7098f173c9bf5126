import tls from 'node:tls';
import { readIfPresent } from './files.ts';

/** Where Debian's and Red Hat's families keep the authorities that an administrator has installed. */
const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt'];

const added = new Set<string>();
let shared: tls.SecureContext | undefined;

/** What the user and the site have said to trust. A job takes it along, since its tasks have heard from neither. */
export function extraAuthorities(): string | undefined {
  const file = process.env.NODE_EXTRA_CA_CERTS;
  return [file && readIfPresent(file), ...added].filter(Boolean).join('\n') || undefined;
}

export function alsoTrust(pem: string | undefined): void {
  if (pem === undefined || added.has(pem)) return;
  added.add(pem);
  shared = undefined;
}

/** Node by itself trusts only the list that it was built with. */
export function authorities(): string[] {
  const installed = (process.env.SSL_CERT_FILE ? [process.env.SSL_CERT_FILE] : SYSTEM_BUNDLES).map(readIfPresent);
  return [...tls.rootCertificates, ...installed, extraAuthorities()].filter((pem) => pem !== undefined);
}

export function defaultSecureContext(): tls.SecureContext {
  shared ??= tls.createSecureContext({ ca: authorities() });
  return shared;
}
