import type { SecretKey } from '../../base/encryption.ts';
import { BridgeError } from '../../base/errors.ts';
import { seal, unseal } from '../../kafka/envelope.ts';

const PLAIN_FORMAT = 2;
const ENCRYPTED_FORMAT = 3;

/** A record of an encrypted shuffle: its outline, which the daemon reads without the key, and the whole of it. */
interface Encrypted {
  encrypted?: { nonce: string; whole: string };
}

/** A commit log's entry or an index, as Kafka stores it. `outline` takes out all that could betray a job's data. */
export function encodeRecord<T extends object>(
  record: T,
  key: SecretKey | undefined,
  outline: (record: T) => T,
): Buffer {
  const plain = seal(record, PLAIN_FORMAT);
  if (!key) return plain;
  const sequence = key.sequence();
  const encrypted = { nonce: sequence.nonce, whole: Buffer.concat(sequence.encrypt(plain)).toString('base64') };
  return seal({ ...outline(record), encrypted }, ENCRYPTED_FORMAT);
}

/** With a key, only what was written with that key is taken. Without one, an encrypted record gives its outline. */
export function decodeRecord<T>(stored: Buffer, key: SecretKey | undefined): T {
  const { encrypted, ...outline } = unseal<Encrypted>(stored);
  if (!key) return outline as T;
  if (typeof encrypted?.whole !== 'string' || typeof encrypted.nonce !== 'string')
    throw new BridgeError('BAD_FORMAT', 'it is not encrypted, as all of this job must be');
  return unseal(Buffer.concat(key.sequence(encrypted.nonce).decrypt([Buffer.from(encrypted.whole, 'base64')])));
}
