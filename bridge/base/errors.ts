/** Stable codes that programs may branch on. Messages are for people and may change. */
export type ErrorCode =
  | 'BAD_CONFIG'
  | 'BAD_FORMAT'
  | 'CLIENT_ENDED'
  | 'CLUSTER_FAILED'
  | 'DATA_LOST'
  | 'DISK_FULL'
  | 'LIMIT_EXCEEDED'
  | 'MISSING_PREREQUISITE'
  | 'NOT_FOUND'
  | 'REFUSED'
  | 'UNREACHABLE'
  | 'UNSUPPORTED';

/** A failure whose message names the cause and the next step, so it is shown without a stack trace. */
export class BridgeError extends Error {
  override readonly name = 'BridgeError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether `error` is a BridgeError or a system error with one of these codes. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** For a promise's `catch`. Any other error is thrown on. */
export function undefinedIfNotFound(error: unknown): undefined {
  if (!hasCode(error, 'NOT_FOUND')) throw error;
}
