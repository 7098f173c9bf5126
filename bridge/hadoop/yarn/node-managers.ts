import type { LogRange } from '../master.ts';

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

/** A NodeManager files logs by container, and only the end of a container's launch script names its attempt. */
export async function* attemptsOnNode(
  get: GetPage,
  web: string,
  job: string,
): AsyncGenerator<{ attempt: string; web: string; container: string }> {
  const id = job.slice('job_'.length);
  const listing = await get(`${web}/logs/application_${id}/`);
  for (const container of new Set(listing?.match(/container_[e\d_]+\d/g))) {
    const place = { web, container };
    const script = await readContainerLog(get, place, 'launch_container.sh', { last: 4096 });
    // Hadoop 2 keeps no such script among the logs.
    const start = script || (await readContainerLog(get, place, 'syslog', { first: 16_384 }));
    const attempt = start?.includes('MRAppMaster') ? undefined : start?.match(`attempt_${id}_[mr]_\\d+_\\d+`)?.[0];
    if (attempt) yield { attempt, ...place };
  }
}
