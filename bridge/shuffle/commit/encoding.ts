import type { SecretKey } from '../../base/encryption.ts';
import { BridgeError } from '../../base/errors.ts';
import { decodeMessage, encodeMessage } from '../../kafka/envelope.ts';
import type { Shuffle } from '../messages.ts';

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
  const plain = encodeMessage(record);
  if (!key) return plain;
  const sequence = key.sequence();
  const encrypted = { nonce: sequence.nonce, whole: Buffer.concat(sequence.encrypt(plain)).toString('base64') };
  return encodeMessage({ ...outline(record), encrypted });
}

/** Formats 2 and 3 say `run` for the shuffle's id, and for the shuffle in the message that opens it. */
function upgraded<T>(record: { run?: string; message?: { run?: Shuffle } }): T {
  if (record.run === undefined) return record as T;
  const { run: shuffleId, message, ...rest } = record;
  return { ...rest, shuffleId, message: message?.run ? { type: 'opened', shuffle: message.run } : message } as T;
}

/** With a key, only what was written with that key is taken. Without one, an encrypted record gives its outline. */
export function decodeRecord<T>(stored: Buffer, key: SecretKey | undefined): T {
  const { encrypted, ...outline } = decodeMessage<Encrypted>(stored);
  if (!key) return upgraded(outline);
  if (typeof encrypted?.whole !== 'string' || typeof encrypted.nonce !== 'string')
    throw new BridgeError('BAD_FORMAT', 'it is not encrypted, as all of this job must be');
  const whole = key.sequence(encrypted.nonce).decrypt([Buffer.from(encrypted.whole, 'base64')]);
  return upgraded(decodeMessage(Buffer.concat(whole)));
}
