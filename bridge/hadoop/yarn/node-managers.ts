import { getText } from '../../base/http.ts';

export interface NodeManager {
  web: string;
  /** A site may allow no anonymous calls. */
  user: string;
}

function get({ web, user }: NodeManager, path: string): Promise<string | undefined> {
  const url = new URL(path, web);
  url.searchParams.set('user.name', user);
  return getText(url);
}

/** The first `size` bytes of a container's log, or the last if it is negative. */
export async function readContainerLog(
  node: NodeManager,
  container: string,
  name: string,
  size: number,
): Promise<string | undefined> {
  const text = await get(node, `/ws/v1/node/containers/${container}/logs/${name}?size=${size}`);
  return text && /LogContents:\n([\s\S]*?)\n?End of LogType/.exec(text)?.[1];
}

/** A NodeManager files logs by container, and only the end of a container's launch script names its attempt. */
export async function* attemptsOnNode(
  node: NodeManager,
  job: string,
): AsyncGenerator<{ attempt: string; container: string }> {
  const id = job.slice('job_'.length);
  const listing = await get(node, `/logs/application_${id}/`);
  for (const container of new Set(listing?.match(/container_[e\d_]+\d/g))) {
    const script = await readContainerLog(node, container, 'launch_container.sh', -4096);
    const attempt = script?.match(`attempt_${id}_[mr]_\\d+_\\d+`)?.[0];
    if (attempt) yield { attempt, container };
  }
}
