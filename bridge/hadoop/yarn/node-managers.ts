import { getText } from '../../base/http.ts';

/** The first `size` bytes of a container's log, or the last if it is negative. */
export async function readContainerLog(
  web: string,
  container: string,
  name: string,
  size: number,
): Promise<string | undefined> {
  const text = await getText(new URL(`/ws/v1/node/containers/${container}/logs/${name}?size=${size}`, web));
  return text && /LogContents:\n([\s\S]*?)\n?End of LogType/.exec(text)?.[1];
}

/** A NodeManager files logs by container, and only the end of a container's launch script names its attempt. */
export async function* attemptsOnNode(
  web: string,
  job: string,
): AsyncGenerator<{ attempt: string; container: string }> {
  const id = job.slice('job_'.length);
  const listing = await getText(new URL(`/logs/application_${id}/`, web));
  for (const container of new Set(listing?.match(/container_[e\d_]+\d/g))) {
    const script = await readContainerLog(web, container, 'launch_container.sh', -4096);
    const attempt = script?.match(`attempt_${id}_[mr]_\\d+_\\d+`)?.[0];
    if (attempt) yield { attempt, container };
  }
}
