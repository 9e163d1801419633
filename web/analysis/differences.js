// What changed against a baseline, by name, the largest change first.
import { h, styled } from '../lib/dom.js';
import * as format from '../lib/format.js';
import { MOST_COMPARED_ROWS } from '../lib/limits.js';
import { greatest, sum } from '../lib/numbers.js';
import { jumpToEvent } from '../lib/places.js';
import * as column from '../ui/columns.js';
import { cutNote, downloadCsv } from '../ui/list-table.js';
import { localSource, Table } from '../ui/table.js';

/** @import { Trace } from '../api/trace.js' */
/** @import { List, Parameters, Row } from '../api/types.js' */

/** @param {number} delta */
const tone = (delta) => (delta > 0 ? 'bad' : delta < 0 ? 'good' : 'muted');

/**
 * @param {Trace} trace
 * @param {Parameters} parameters
 * @param {AbortSignal} signal
 */
export async function differences(trace, parameters, signal) {
  const page = { ...parameters, limit: MOST_COMPARED_ROWS };
  const cards = await Promise.all(
    ['kernels', 'regions'].map(async (kind) => {
      /** @type {List} */
      const list = await trace.get(`diff/${kind}`, page, signal);
      const label = format.words(kind);
      // Regions nest, so their sum would mean nothing.
      const isSummed = kind === 'kernels' && list.total > 0 && list.total === list.items.length;
      const table = new Table({
        label,
        tools: [h('h2', '', label), isSummed && totals(list.items), cutNote(list)],
        columns: columns(greatest(list.items, (row) => Math.abs(row.delta_total))),
        source: localSource(list.items),
        pageSize: 10,
        empty: `Neither side has ${kind}`,
        open: ({ longest, base_longest }) =>
          longest ? jumpToEvent(longest) : jumpToEvent(base_longest, String(parameters.base)),
        csv: () => downloadCsv(trace, `diff/${kind}`, parameters),
      });
      return h('section', 'card', table.element);
    }),
  );
  return h('div', 'stack-of-cards', ...cards);
}

/** @param {Row[]} rows */
function totals(rows) {
  const [before, after] = [sum(rows, (row) => row.base_total), sum(rows, (row) => row.total)];
  const share = before ? ` (${format.percent((100 * Math.abs(after - before)) / before)})` : '';
  return h(
    'p',
    '',
    h('span', 'muted', `${format.duration(before)} → ${format.duration(after)} `),
    h('strong', tone(after - before), format.change(after - before), share),
  );
}

/** @param {number} largest of the changes */
function columns(largest) {
  /** @type {(key: string, show: (value: number) => string) => column.Column['show']} */
  const beforeAndAfter = (key, show) => (value, row) => {
    const base = row[`base_${key}`];
    const differs = base != null && show(base) !== show(value);
    return h('span', '', differs && h('span', 'muted', `${show(base)} → `), show(value));
  };
  /** @param {number} delta */
  const changeBar = (delta) => {
    const width = `${(50 * Math.abs(delta)) / (largest || 1)}%`;
    const bar = h('span', 'diverging', styled(h('i', tone(delta)), { width }));
    const matters = Math.abs(delta) >= largest / 100;
    return h(
      'span',
      'metered',
      bar,
      h('span', matters ? tone(delta) : 'muted', format.change(delta)),
    );
  };
  /** @type {column.Column['show']} */
  const name = (name, { status }) =>
    h(
      'span',
      'name',
      (status === 'added' || status === 'removed') && h('span', 'badge', status),
      column.eventName(name),
    );
  return [
    column.name('name', 'Name', { show: name }),
    column.change('delta_total', 'Change', { show: changeBar }),
    column.change('delta_from_count', 'From count', { hint: 'Due to more or fewer calls' }),
    column.change('delta_from_mean', 'From mean', { hint: 'Due to slower or faster calls' }),
    column.count('count', 'Count', { show: beforeAndAfter('count', format.count) }),
    column.duration('mean', 'Mean', { show: beforeAndAfter('mean', format.duration) }),
    column.duration('total', 'Total', { show: beforeAndAfter('total', format.duration) }),
  ];
}
