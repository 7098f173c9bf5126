import type { Master } from '../hadoop/master.ts';
import { familyOf } from '../hadoop/versions.ts';
import { currentUser } from './connections.ts';
import type { Settings } from './schema.ts';

export function masterAddress(settings: Settings): string {
  return settings[familyOf(settings).masterSetting];
}

export function connectMaster(settings: Settings): Master {
  return familyOf(settings).connect(masterAddress(settings), currentUser());
}
