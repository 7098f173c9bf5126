import { listed } from '../../base/format.ts';
import { shellWord } from '../../base/shell.ts';
import type { Settings } from '../../config/schema.ts';
import { familyOf } from '../../hadoop/versions.ts';
import { ABSENT_GROUP } from '../kill-guard.ts';
import { type Finding, failed, note, ok } from './finding.ts';

export interface WorkerReport {
  host: string;
  /** Empty if Node could not be run. */
  node: string;
  kill: string;
  /** The brokers that it could not connect to. */
  unreachable: string[];
}

type ProbeSettings = Pick<Settings, 'node' | 'node.ship' | 'kafka.brokers' | 'jobtracker'>;

/** By major version, the first that has zlib.crc32 and --disable-wasm-trap-handler. Node 21 never got them. */
const OLDEST_MINOR: Record<number, number> = { 20: 15, 22: 2 };

/**
 * A mapper that prints one line about its worker. It is bash, which Hadoop needs anyway, since Node may be what is
 * missing. It always succeeds, and each of its waits is bounded, so Hadoop never has to stop it.
 */
export function probeScript(settings: ProbeSettings, holdSeconds: number): string {
  return `cat >/dev/null
node=$(timeout 20 ${shellWord(settings.node)} --version 2>/dev/null | head -n 1)
# A task has its TaskTracker's PATH. Signal 0 sends nothing, and succeeds only if the group is taken for "everyone".
env kill -0 ${ABSENT_GROUP} 2>/dev/null && kill=hazard || kill=safe
unreachable=$(
  for broker in ${settings['kafka.brokers'].map(shellWord).join(' ')}; do
    host=\${broker%:*}
    timeout 5 bash -c ': >"/dev/tcp/$0/$1"' "\${host//[][]/}" "\${broker##*:}" 2>/dev/null || printf '%s,' "$broker" &
  done
  wait
)
# Holding the slot makes the other probes go to other workers.
sleep ${holdSeconds}
printf '%s\\t%s\\t%s\\t%s\\n' "\${slave_host_name:-\${NM_HOST:-$HOSTNAME}}" "$node" "$kill" "$unreachable"
`;
}

export function parseReports(output: string): WorkerReport[] {
  return output
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [host, node = '', kill = '', unreachable = ''] = line.split('\t');
      return { host, node, kill, unreachable: unreachable.split(',').filter(Boolean) };
    });
}

function isRecent(version: string): boolean {
  const [major, minor] = (/^v(\d+)\.(\d+)/.exec(version) ?? []).slice(1).map(Number);
  return major > 22 || minor >= OLDEST_MINOR[major];
}

function list(items: string[]): string {
  return listed([...new Set(items)].sort());
}

function judgeNode(settings: ProbeSettings, reports: WorkerReport[]): Finding {
  if (settings['node.ship'] === true) return ok('worker-node', `${process.version} is shipped to them`);
  const lacking = reports.filter(({ node }) => !isRecent(node));
  if (lacking.length === 0) return ok('worker-node', list(reports.map(({ node }) => node)));
  if (settings['node.ship'])
    return ok('worker-node', `${process.version} is shipped to ${list(lacking.map(({ host }) => host))}`);
  return failed(
    'worker-node',
    `"${settings.node}" is not Node 20.15, 22.2 or later on ${list(lacking.map(({ host, node }) => `${host} (${node || 'absent'})`))}.`,
    "Install it there, name it in mrbridge.node, or set mrbridge.node.ship=auto to send this machine's.",
  );
}

function judgeKafka(reports: WorkerReport[]): Finding {
  const cutOff = reports.filter(({ unreachable }) => unreachable.length > 0);
  if (cutOff.length === 0) return ok('worker-kafka', 'every broker accepts their connections');
  return failed(
    'worker-kafka',
    `${list(cutOff.map(({ host }) => host))} cannot connect to ${list(cutOff.flatMap(({ unreachable }) => unreachable))}.`,
    'Open the port to the workers, and name the brokers by addresses that the workers can reach.',
  );
}

function judgeKill(reports: WorkerReport[]): Finding {
  const exposed = reports.filter(({ kill }) => kill !== 'safe');
  if (exposed.length === 0) return ok('worker-kill', 'their kill takes a process group for what it is');
  return failed(
    'worker-kill',
    `On ${list(exposed.map(({ host }) => host))}, the end of any task can end every process of the TaskTracker's user.`,
    'Install the kill guard there before running another job; "mrbridge attach" prints the steps.',
  );
}

export function judgeWorkers(settings: ProbeSettings, reports: WorkerReport[], workers: number): Finding[] {
  const reached = new Set(reports.map(({ host }) => host)).size;
  const coverage = `The probe ran on ${reached} of ${workers} workers.`;
  if (reached === 0) return [failed('workers', coverage, "Look at its tasks' logs on the master's web page.")];
  return [
    reached >= workers
      ? ok('workers', `the probe ran on all ${reached}`)
      : note('workers', coverage, 'Hadoop chooses where tasks run. Try again when the cluster is idle.'),
    judgeNode(settings, reports),
    judgeKafka(reports),
    ...(familyOf(settings).needsKillGuard ? [judgeKill(reports)] : []),
  ];
}
