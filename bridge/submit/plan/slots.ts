import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { withDeadline } from '../../base/waiting.ts';
import type { Master } from '../../hadoop/master.ts';
import { needsSlots, type Slots, type Staging } from './layout.ts';
import { STAGES } from './room.ts';

/** A job does not wait longer than this to be grouped. */
const ANSWER_MS = 10_000;

/** No page of the ResourceManager's says so. Going by memory alone can only make more tasks than fit at once. */
async function countsCores(confFolder: string): Promise<boolean> {
  const { readSiteFiles } = await import('../../hadoop/conf/site-xml.ts');
  const file = join(confFolder, 'capacity-scheduler.xml');
  const calculator = existsSync(file) && readSiteFiles([file])['yarn.scheduler.capacity.resource-calculator'];
  return /Dominant/.test(calculator || '');
}

/** A JobTracker has told Hadoop's client. A ResourceManager is asked. */
export async function slotsFor(staging: Staging, master: Master): Promise<Slots> {
  const { spec, settings, plan, staged } = staging;
  const { applicationMaster } = spec.profile.family;
  const told = { map: staged.mapSlots, reduce: staged.reduceSlots };
  if (!applicationMaster || !needsSlots(staging)) return told;
  const ask = async (): Promise<Slots> => {
    const requests = STAGES.map(
      (stage) => plan.rooms?.[stage].enlargement?.container ?? applicationMaster.containerOf(spec.conf, stage),
    );
    const [map = 0, reduce = 0] =
      (await master.containers?.(requests, await countsCores(settings['hadoop.conf']))) ?? [];
    return { map, reduce };
  };
  return withDeadline(ANSWER_MS, undefined, ask).catch(() => told);
}
