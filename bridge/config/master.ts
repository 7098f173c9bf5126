import { jobTrackerMaster, type Master, resourceManagerMaster } from '../hadoop/master.ts';
import { currentUser } from './connections.ts';
import type { Settings } from './schema.ts';

export function connectMaster(settings: Settings): Master {
  const { jobtracker } = settings;
  return jobtracker
    ? jobTrackerMaster(jobtracker, currentUser())
    : resourceManagerMaster(settings['resourcemanager.url']);
}
