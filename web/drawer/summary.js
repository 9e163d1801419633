// Totals by name, for an area or the whole trace.
import * as format from '../lib/format.js';
import { jumpWithinArea } from '../lib/places.js';
import * as column from '../ui/columns.js';
import { notice, segments } from '../ui/controls.js';
import { listTable } from '../ui/list-table.js';
import { Slot } from '../ui/slot.js';

/** @import { Trace } from '../api/trace.js' */
/** @import { Parameters } from '../api/types.js' */

const KINDS = [
  { route: 'kernels', type: 'kernel_dispatch', extras: [] },
  { route: 'regions', type: 'region', extras: [column.duration('self', 'Self')] },
  {
    route: 'copies',
    type: 'memory_copy',
    extras: [column.bytes('bytes', 'Bytes'), column.bandwidth('bandwidth', 'Bandwidth')],
  },
  { route: 'allocations', type: 'memory_allocate', extras: [] },
];

/** @param {column.Column[]} extras */
const columns = (extras) => [
  column.name('name', 'Name'),
  column.count('count', 'Count'),
  column.duration('total', 'Total'),
  column.share('percent', 'Share'),
  ...extras,
  ...['mean', 'min', 'p50', 'p95', 'p99', 'max'].map((key) =>
    column.duration(key, key.startsWith('p') ? key : format.words(key)),
  ),
];

/**
 * @param {Trace} trace
 * @param {Parameters} filter
 * @param {AbortSignal} signal
 */
export async function summary(trace, filter, signal) {
  /** @type {Record<string, number>} */
  const counts = await trace.get('counts', filter, signal);
  const kinds = KINDS.filter(({ type }) => counts[type] > 0);
  if (!kinds.length) return notice('No kernels, regions, copies or allocations here');
  const slot = new Slot('panel', signal);
  /** @param {string} index */
  const show = (index) => {
    const { route, extras } = kinds[Number(index)];
    slot.load((signal) =>
      listTable(trace, `summary/${route}`, filter, signal, {
        label: `Summary of ${route}`,
        columns: columns(extras),
        sort: '-total',
        empty: `No ${route} here`,
        tools: [choice.element],
        open: (row) => jumpWithinArea(row.longest),
      }),
    );
  };
  const choice = segments(
    'Kind of event',
    kinds.map(({ route, type }, i) => ({
      value: String(i),
      label: `${format.words(route)} ${format.compact(counts[type])}`,
    })),
    show,
  );
  show('0');
  return slot.element;
}
