// The events of an area or the whole trace. The server sorts and pages them.
import { debounced } from '../lib/async.js';
import * as format from '../lib/format.js';
import { jumpWithinArea } from '../lib/places.js';
import * as column from '../ui/columns.js';
import { searchField } from '../ui/controls.js';
import { downloadCsv } from '../ui/list-table.js';
import { Table } from '../ui/table.js';

/** @import { Trace } from '../api/trace.js' */
/** @import { Parameters } from '../api/types.js' */

/**
 * @param {Trace} trace
 * @param {Parameters} filter
 */
export function eventsTable(trace, filter) {
  const search = searchField(
    'Filter by name',
    debounced(() => table.reload()),
  );
  const parameters = () => ({ ...filter, q: search.input.value });
  /** @type {Table} */
  const table = new Table({
    label: 'Events',
    columns: [
      column.name('name', 'Name'),
      column.text('type', 'Type', { unsorted: true, show: format.words }),
      column.text('track', 'Track', { unsorted: true, show: (id) => trace.trackLabel(id) }),
      column.time('start', 'Start'),
      column.duration('duration', 'Duration'),
    ],
    sort: 'start',
    source: (page, signal) => trace.get('events', { ...parameters(), ...page }, signal),
    empty: 'No events here',
    tools: [search.element],
    open: (row) => jumpWithinArea(row.id),
    csv: (sort) => downloadCsv(trace, 'events', { ...parameters(), sort }),
  });
  return table.element;
}
