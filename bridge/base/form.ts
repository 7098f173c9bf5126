import * as z from 'zod/mini';
import { BridgeError } from './errors.ts';

/*
 * Java and TypeScript talk in URL form encoding, since no JSON library is common to all Hadoops. Form.java is the
 * other side. A field named `group:key` belongs to the map `group`, and Java names each message in the field `type`.
 */

export const text = z.string();
export const optionalText = z.optional(text);
export const flag = z.stringbool();
export const number = z.codec(text.check(z.regex(/^-?\d/)), z.number(), { decode: Number, encode: String });
/** Hadoop's progress can be NaN, as for an empty split. */
export const fraction = z.codec(text, z.number(), { decode: (value) => Number(value) || 0, encode: String });

export function group<T extends z.ZodMiniType<unknown, string>>(type: T) {
  return z._default(z.record(text, type), () => ({}));
}

/** A field whose value is a form of its own. */
export function nested<T>(type: z.ZodMiniType<T>) {
  return z.pipe(
    text,
    z.transform((value) => new Form(value).as(type)),
  );
}

/** One message that has been received. */
export class Form {
  readonly type: unknown;
  readonly #fields: Record<string, unknown> = Object.create(null);

  constructor(encoded: string) {
    for (const [name, value] of new URLSearchParams(encoded)) {
      const [, head, key] = /^([^:]*):?(.*)$/s.exec(name) as string[];
      const known = this.#fields[head];
      this.#fields[head] =
        head === name
          ? value
          : Object.assign(typeof known === 'object' ? known : Object.create(null), { [key]: value });
    }
    this.type = this.#fields.type;
  }

  as<T>(type: z.ZodMiniType<T>): T {
    const { data, error } = type.safeParse(this.#fields);
    if (!error) return data;
    const what = `A message of type ${this.type} has no valid ${error.issues[0].path.join(':')}.`;
    throw new BridgeError('BAD_FORMAT', `${what} Use one release of mrbridge throughout.`);
  }
}

export function writeForm<T>(type: z.ZodMiniType<T>, message: T): string {
  const fields = Object.entries(z.encode(type, message) as object).flatMap(([name, value]) =>
    typeof value === 'object' ? Object.entries(value).map(([key, each]) => [`${name}:${key}`, each]) : [[name, value]],
  );
  return String(new URLSearchParams(fields.filter(([, value]) => value !== undefined) as [string, string][]));
}
