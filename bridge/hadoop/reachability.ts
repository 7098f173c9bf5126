import { once } from 'node:events';
import { connect } from 'node:net';
import { BridgeError, hasCode } from '../base/errors.ts';
import { serversIn } from './failover.ts';

async function refuses({ hostname, port, protocol }: URL): Promise<boolean> {
  const socket = connect(Number(port) || (protocol === 'https:' ? 443 : 80), hostname);
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(1000) });
    return false;
  } catch (error) {
    return hasCode(error, 'ECONNREFUSED');
  } finally {
    socket.destroy();
  }
}

/** Fails at once if nothing listens at any NameNode's web address. A slower fault is left for Hadoop to report. */
export async function assertClusterAnswers(hdfsUrl: string): Promise<void> {
  const nameNodes = serversIn(hdfsUrl).map((server) => new URL(server));
  for (const nameNode of nameNodes) if (!(await refuses(nameNode))) return;
  const next = 'Start it with "mrbridge cluster up", or check an attached one with "mrbridge doctor".';
  const where = nameNodes.map(({ host }) => host).join(' or ');
  throw new BridgeError('UNREACHABLE', `The cluster is not running: no NameNode answers at ${where}. ${next}`);
}
