import { getText } from '../../base/http.ts';
import type { Settings } from '../../config/schema.ts';
import type { Overview } from '../../history/views.ts';
import { type Finding, failed, note, ok } from './finding.ts';

export type DaemonView = Pick<Overview, 'cluster' | 'ready' | 'pluginConnected'> & { nodes: unknown[] };
type ControlSettings = Pick<Settings, 'daemon.address' | 'cluster.id' | 'jobtracker'>;

const SEE_ATTACH = '"mrbridge attach" prints the steps.';

/** Undefined unless a daemon answers, whichever cluster it serves. */
export async function askDaemon(settings: ControlSettings): Promise<DaemonView | undefined> {
  try {
    const view = JSON.parse((await getText(`http://${settings['daemon.address']}/api/v1/overview`)) ?? '');
    return typeof view.cluster === 'string' ? view : undefined;
  } catch {
    return undefined;
  }
}

/** Jobs run without the control plane, so only a part that is there and unwell is a failure. */
export function judgeControlPlane(settings: ControlSettings, view: DaemonView | undefined, workers: number): Finding[] {
  const address = settings['daemon.address'];
  if (!view) {
    const unseen = settings.jobtracker ? ', so relays and plugin cannot be seen' : '';
    const remedy = 'Jobs run without it. Run "mrbridge daemon start", or set mrbridge.daemon.address to where it runs.';
    return [note('daemon', `None answers at ${address}${unseen}.`, remedy)];
  }
  if (view.cluster !== settings['cluster.id']) {
    const detail = `The daemon at ${address} serves ${view.cluster}, not ${settings['cluster.id']}.`;
    const remedy = `If that is this cluster, attach again with --id ${view.cluster}. If not, change mrbridge.daemon.address.`;
    return [note('daemon', detail, remedy)];
  }
  const daemon = view.ready
    ? ok('daemon', `ready at http://${address}/`)
    : failed(
        'daemon',
        `The daemon at ${address} cannot reach Kafka.`,
        'Check its log, and its mrbridge.kafka settings.',
      );
  if (!settings.jobtracker) return [daemon];
  const relays = view.nodes.length;
  return [
    daemon,
    relays > 0 && relays >= workers
      ? ok('relays', `${relays} reporting`)
      : note('relays', `${relays} of ${workers} workers report through a relay.`, `They are optional; ${SEE_ATTACH}`),
    view.pluginConnected
      ? ok('plugin', 'connected to the daemon')
      : note('plugin', 'It is not connected, so relays forward at the stock rate.', `It is optional; ${SEE_ATTACH}`),
  ];
}
