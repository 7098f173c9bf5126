import { once } from 'node:events';
import { connect } from 'node:net';
import { BridgeError, hasCode } from '../base/errors.ts';

/** Fails at once if nothing listens at the NameNode's web address. Any slower fault is left for Hadoop to report. */
export async function assertClusterAnswers(hdfsUrl: string): Promise<void> {
  const { hostname, port, host } = new URL(hdfsUrl);
  const socket = connect(Number(port || 80), hostname);
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(1000) });
  } catch (error) {
    if (!hasCode(error, 'ECONNREFUSED')) return;
    const next = 'Start it with "mrbridge cluster up", or check an attached one with "mrbridge doctor".';
    throw new BridgeError('UNREACHABLE', `The cluster is not running: no NameNode answers at ${host}. ${next}`);
  } finally {
    socket.destroy();
  }
}
