import { formatCount, formatDuration } from '../../base/format.ts';
import type { JobView } from '../../history/views.ts';
import { elapsedOf } from '../facts.ts';
import { html, type Markup } from '../markup.ts';
import { axisEnds, card, legend, note, table } from './parts.ts';

const TITLE = 'Finished maps (the tag queue)';
const TAG = 'A tag is the message by which a map says that its output is stored, and where.';
const TAKEN = "It is taken when the JobTracker's scheduler has read it, to start the largest reducers first.";

export function tagQueuePanel(view: JobView): Markup {
  const { record } = view;
  const tags = Object.values(record.tags);
  if (tags.length === 0) return card(TITLE, note('No map has sent a tag.'));
  const elapsed = Math.max(1, elapsedOf(view));
  const total = Math.max(record.maps, tags.length);
  /** A running count over the job's time, one step for each tag. */
  const stairs = (colour: string, times: number[]): Markup => {
    const steps = times.sort((a, b) => a - b).map((at) => `H${Math.max(0, at - record.startedAt)}v-1`);
    return html`<path class="${colour}" d="M0 ${total}${steps}H${elapsed}V${total}z"/>`;
  };
  const taken = tags.flatMap(({ at, acknowledgedAt }) => (acknowledgedAt ? [{ at, acknowledgedAt }] : []));
  const waits = taken.map(({ at, acknowledgedAt }) => acknowledgedAt - at).sort((a, b) => a - b);
  const [median, longest] = [waits[waits.length >> 1], waits.at(-1)].map((ms) =>
    ms === undefined ? '–' : formatDuration(ms),
  );
  const sent = `${formatCount(tags.length)} of ${formatCount(total)}`;
  const sentTimes = tags.map(({ at }) => at);
  const takenTimes = taken.map(({ acknowledgedAt }) => acknowledgedAt);
  return card(
    TITLE,
    [
      html`<svg class="plot" viewBox="0 0 ${elapsed} ${total}" preserveAspectRatio="none" role="img" aria-label="Tags over time">${stairs('shuffle', sentTimes)}${stairs('map', takenTimes)}</svg>`,
      axisEnds('0 s', formatDuration(elapsed)),
      // Only the scheduler plugin takes tags.
      taken.length > 0
        ? [
            table(['Sent', 'Taken', 'Median wait', 'Longest'], [[sent, formatCount(taken.length), median, longest]]),
            note(`${TAG} ${TAKEN}`),
          ]
        : [table(['Sent'], [[sent]]), note(TAG)],
    ],
    taken.length > 0 &&
      legend([
        ['shuffle', 'waiting'],
        ['map', 'taken'],
      ]),
  );
}
