import type { Settings } from '../../config/schema.ts';
import { familyOf } from '../../hadoop/versions.ts';
import type { Overview } from '../../history/views.ts';
import { type Finding, failed, note, ok } from './finding.ts';

type ControlSettings = Pick<Settings, 'daemon.address' | 'cluster.id' | 'jobtracker'>;

const SEE_ATTACH = '"mrbridge attach" prints the steps.';

/** Jobs run without the control plane, so only a part that is there and unwell is a failure. */
export function judgeControlPlane(settings: ControlSettings, view: Overview | undefined, workers: number): Finding[] {
  const address = settings['daemon.address'];
  const { hasControlPlane } = familyOf(settings);
  if (!view) {
    const unseen = hasControlPlane ? ', so relays and plugin cannot be seen' : '';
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
  if (!hasControlPlane) return [daemon];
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
