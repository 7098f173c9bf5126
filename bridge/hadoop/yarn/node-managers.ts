import { MIB } from '../../base/units.ts';
import { mapLimited } from '../../base/waiting.ts';
import type { LogName, LogRange } from '../master.ts';

/** The body of a page; undefined if there is none. */
export type GetPage = (url: string) => Promise<string | undefined>;

/** Early releases send the whole log. Later ones add a footer, and a heading unless the log is empty. */
export async function readContainerLog(
  get: GetPage,
  { web, container }: { web: string; container: string },
  name: string,
  range: LogRange,
): Promise<string | undefined> {
  const size = 'first' in range ? range.first : -range.last;
  const page = await get(`${web}/ws/v1/node/containerlogs/${container}/${name}?size=${size}`);
  const text = page?.replace(/^Container: .*?\nLogContents:\n/s, '').replace(/\n?End of LogType:.*$/s, '');
  return size > 0 ? text?.slice(0, size) : text?.slice(size);
}

export interface Container {
  attempt: string;
  web: string;
  container: string;
}

/** An attempt that ran in its ApplicationMaster has files of its own there: see MasterLogs.java. */
export function logNames({ attempt, container }: Omit<Container, 'web'>, log: LogName): string[] {
  return isMasters(container) && log !== 'syslog' ? [`${attempt}.${log}`, log] : [log];
}

const isMasters = (container: string): boolean => container.endsWith('_000001');

const AT_ONCE = 8;
const MASTER_LOG_BYTES = 64 * MIB;

/**
 * A NodeManager files logs by container. The end of a container's launch script names its attempt. Hadoop 2 keeps no
 * such script, so there the ApplicationMaster's log has to say.
 */
export async function searchNodes(
  get: GetPage,
  nodes: string[],
  job: string,
): Promise<{ found: Container[]; silent: string[] }> {
  const id = job.slice('job_'.length);
  const silent: string[] = [];
  const containers: Omit<Container, 'attempt'>[] = [];
  const inMasters: Container[] = [];
  const attempts = new Map<string, string | undefined>();
  const search = async (web: string): Promise<void> => {
    for (const container of new Set((await get(`${web}/logs/application_${id}/`))?.match(/container_[e\d_]+\d/g))) {
      const place = { web, container };
      containers.push(place);
      const script = await readContainerLog(get, place, 'launch_container.sh', { last: 4096 }).catch(() => '');
      const attempt = script?.match(`attempt_${id}_[mr]_\\d+_\\d+`)?.[0];
      if (attempt) attempts.set(container, attempt);
      if (isMasters(container)) {
        const files = await get(`${web}/logs/application_${id}/${container}/`).catch(() => '');
        for (const own of new Set(files?.match(/attempt_\w+(?=\.stderr)/g))) inMasters.push({ attempt: own, ...place });
      }
      if (script?.includes('exec ') || !isMasters(container)) continue;
      const log = (await readContainerLog(get, place, 'syslog', { first: MASTER_LOG_BYTES })) ?? '';
      for (const [, assigned, to] of log.matchAll(/Assigned container (\w+) to (\w+)/g)) attempts.set(assigned, to);
    }
  };
  await mapLimited(nodes, AT_ONCE, (web) => search(web).catch(() => void silent.push(web)));
  const found = containers.flatMap((place) => {
    const attempt = attempts.get(place.container);
    return attempt ? { attempt, ...place } : [];
  });
  return { found: [...inMasters, ...found], silent };
}
