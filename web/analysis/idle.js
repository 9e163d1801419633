// The longest times in which a GPU had nothing to do, and why.
import { h } from '../lib/dom.js';
import * as format from '../lib/format.js';
import { jumpToArea } from '../lib/places.js';
import * as column from '../ui/columns.js';
import { listTable } from '../ui/list-table.js';

/** @import { Trace } from '../api/trace.js' */
/** @import { List } from '../api/types.js' */

/** @type {Record<string, { label: string, hint: string } | undefined>} */
const CAUSES = {
  host: { label: 'Host', hint: 'The next launch call began only after the gap did' },
  queued: { label: 'Queued', hint: 'The next work was launched already, and waited' },
  unknown: { label: 'Unknown', hint: 'The next work has no launch record' },
};

/** @param {string} cause */
const causeBadge = (cause) =>
  h('span', { class: `badge ${cause}`, title: CAUSES[cause]?.hint }, CAUSES[cause]?.label ?? cause);

/**
 * @param {Trace} trace
 * @param {AbortSignal} signal
 */
export async function idleGaps(trace, signal) {
  /** @type {[HTMLElement, List]} */
  const [table, causes] = await Promise.all([
    listTable(trace, 'analysis/idle', { limit: 100 }, signal, {
      label: 'Idle gaps',
      tools: [h('h2', '', 'Longest idle gaps')],
      columns: [
        column.text('gpu', 'GPU', { show: (gpu) => `GPU ${gpu}` }),
        column.text('cause', 'Cause', { show: causeBadge }),
        column.name('host_event_name', 'The host was in'),
        column.duration('start', 'At'),
        column.duration('duration', 'Length'),
      ],
      sort: '-duration',
      pageSize: 8,
      empty: 'No GPU was idle between two pieces of work',
      open: ({ start, duration, after }) => jumpToArea({ start, end: start + duration }, after),
    }),
    trace.get('analysis/idle', { group: 'cause' }, signal),
  ]);
  const totals = causes.items
    .filter(({ count }) => count > 0)
    .map(({ cause, total, percent }) =>
      h(
        'p',
        '',
        causeBadge(cause),
        h('strong', '', format.duration(total)),
        h('span', 'muted', format.percent(percent)),
      ),
    );
  return [table, totals.length > 0 && h('div', 'legend', ...totals)];
}
