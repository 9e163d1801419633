// A table of one of a trace's lists, fetched once and sorted here.
import { h } from '../lib/dom.js';
import * as format from '../lib/format.js';
import { MOST_SUMMARY_ROWS } from '../lib/limits.js';
import { download } from './download.js';
import { localSource, Table } from './table.js';

/** @import { Trace } from '../api/trace.js' */
/** @import { List, Parameters } from '../api/types.js' */
/** @import { TableOptions } from './table.js' */

/** Lists come with the rows that matter most first. The CSV has them all. @param {List} list */
export function cutNote({ items, total }) {
  const note = `The top ${format.count(items.length)} of ${format.count(total)}`;
  return total > items.length && h('span', 'muted', note);
}

/**
 * @param {Trace} trace
 * @param {string} route
 * @param {Parameters} parameters
 */
export function downloadCsv(trace, route, parameters) {
  const name = `${trace.id}.${route.replaceAll('/', '-')}.csv`;
  return download(name, trace.path(route), { ...parameters, format: 'csv' });
}

/**
 * @param {Trace} trace
 * @param {string} route
 * @param {Parameters} parameters
 * @param {AbortSignal} signal
 * @param {Omit<TableOptions, 'source' | 'csv'>} options
 */
export async function listTable(trace, route, parameters, signal, options) {
  /** @type {List} */
  const list = await trace.get(route, { limit: MOST_SUMMARY_ROWS, ...parameters }, signal);
  return new Table({
    ...options,
    tools: [...(options.tools ?? []), cutNote(list)],
    source: localSource(list.items),
    csv: () => downloadCsv(trace, route, { ...parameters, limit: undefined }),
  }).element;
}
