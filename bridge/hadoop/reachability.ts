import { once } from 'node:events';
import { connect } from 'node:net';
import { BridgeError, hasCode } from '../base/errors.ts';
import { serversIn } from './failover.ts';
import { familyOf } from './versions.ts';

type Addresses = Record<'hdfs.url' | 'jobtracker' | 'resourcemanager.url', string>;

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

/**
 * Fails at once if nothing listens at any NameNode's web address, nor at the master's: Hadoop itself can do without
 * WebHDFS. A slower fault is left for Hadoop to report.
 */
export async function assertClusterAnswers(settings: Addresses): Promise<void> {
  const urls = (list: string): URL[] =>
    serversIn(list).flatMap((server) => (server ? new URL(server.includes('//') ? server : `ipc://${server}`) : []));
  const nameNodes = urls(settings['hdfs.url']);
  const masters = urls(settings[familyOf(settings).masterSetting]);
  for (const server of [...nameNodes, ...masters]) if (!(await refuses(server))) return;
  const next = 'Start it with "mrbridge cluster up", or check an attached one with "mrbridge doctor".';
  const where = nameNodes.map(({ host }) => host).join(' or ');
  throw new BridgeError('UNREACHABLE', `The cluster is not running: no NameNode answers at ${where}. ${next}`);
}
