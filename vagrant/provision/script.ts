import { BridgeError } from '../../bridge/base/errors.ts';

/** Runs a script with its arguments. A failure that names its own cause is shown without a stack trace. */
export async function runScript(main: (args: string[]) => Promise<void>): Promise<void> {
  try {
    await main(process.argv.slice(2));
  } catch (error) {
    console.error(error instanceof BridgeError ? error.message : error);
    process.exitCode = 1;
  }
}
