import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';

/** Who a request is from. A stranger has neither. */
export interface Caller {
  isOperator: boolean;
  /** A user's public key. */
  key?: string;
}

const OPERATOR = 'operator';

function isSame(given: string, wanted: string): boolean {
  const [a, b] = [given, wanted].map((text) => createHash('sha256').update(text).digest());
  return timingSafeEqual(a, b);
}

/** Tells callers apart, and makes the tokens with which their browsers stand for them. */
export class Callers {
  readonly #operatorToken: string;
  /** A page cannot verify the daemon. So its token dies with this process, and is no use to whoever takes the port next. */
  readonly #secret = randomBytes(32);

  constructor(operatorToken: string) {
    this.#operatorToken = operatorToken;
  }

  /** `provenKey` is that of the request's tunnel. */
  identify(authorization = '', provenKey?: string): Caller {
    const token = /^Bearer (.+)/.exec(authorization)?.[1];
    if (token === undefined) return { isOperator: false, key: provenKey };
    const [bearer] = token.split('.');
    const signedFor = isSame(token, this.#sign(bearer)) ? bearer : undefined;
    const isOperator = signedFor === OPERATOR || isSame(token, this.#operatorToken);
    return { isOperator, key: provenKey ?? (isOperator ? undefined : signedFor) };
  }

  /** Undefined for a stranger. */
  tokenFor({ isOperator, key }: Caller): string | undefined {
    return isOperator ? this.#sign(OPERATOR) : key && this.#sign(key);
  }

  #sign(bearer: string): string {
    return `${bearer}.${createHmac('sha256', this.#secret).update(bearer).digest('hex').slice(0, 32)}`;
  }
}

/** Whether the caller may see a job's data, and add to its record. */
export function hasRights({ isOperator, key }: Caller, { owner }: { owner?: string }): boolean {
  return isOperator || (key !== undefined && key === owner);
}
