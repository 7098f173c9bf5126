import { packagePath } from '../../base/paths.ts';
import type { Family } from '../family.ts';

/** Our classes for one family, as the package carries them. They run on Java 8 and later. */
export interface JavaParts {
  /** The adapter and the agent, which travel with each job. */
  adapterJar: string;
  clientJar: string;
  /** The scheduler plugin; only a family with a control plane has one. */
  pluginJar: string;
  /** For TaskTrackers that mrbridge starts. Tasks inherit it, so it shares no class with the adapter. */
  workerJar: string;
  /** For the workers and containers of a local cluster, in a family that would listen on every interface. */
  loopbackJar: string;
  /** Logging settings for a Hadoop from Maven. hadoop-core has its own, and a class archive allows no folder first. */
  loggingJar: string;
}

export function javaParts(family: Family, folder = packagePath('dist', 'java', family.folder)): JavaParts {
  return {
    adapterJar: `${folder}/adapter.jar`,
    clientJar: `${folder}/client.jar`,
    pluginJar: `${folder}/mrbridge-plugin.jar`,
    workerJar: `${folder}/mrbridge-worker.jar`,
    loopbackJar: `${folder}/mrbridge-loopback.jar`,
    loggingJar: `${folder}/logging.jar`,
  };
}
