// Each GPU's time, split into what it was doing.
import { go } from '../lib/address.js';
import { h, styled } from '../lib/dom.js';
import * as format from '../lib/format.js';
import { sum } from '../lib/numbers.js';
import { areaPlace } from '../lib/places.js';
import * as column from '../ui/columns.js';
import { downloadCsv } from '../ui/list-table.js';
import { localSource, Table } from '../ui/table.js';

/** @import { Trace } from '../api/trace.js' */
/** @import { List, Row } from '../api/types.js' */

const PARTS = [
  { key: 'compute', label: 'Compute', hint: 'Some compute kernel is running' },
  { key: 'exposed_comm', label: 'Communication', hint: 'Collectives that no compute hides' },
  { key: 'exposed_copy', label: 'Copies', hint: 'Copies that no kernel hides' },
  { key: 'idle', label: 'Idle', hint: 'Nothing is running' },
];

/**
 * @param {Trace} trace
 * @param {AbortSignal} signal
 */
export async function gpuTime(trace, signal) {
  /** @type {List} */
  const { items } = await trace.get('analysis/gpu', { limit: 10000 }, signal);
  const hasNodes = new Set(trace.machineOfNode.values()).size > 1;
  const rows = items.map((row) => ({
    ...row,
    label: `${hasNodes ? `${row.node_name} · ` : ''}GPU ${row.gpu}`,
    busy: row.span ? 100 * (1 - row.idle / row.span) : null,
  }));
  const table = new Table({
    label: 'GPU time',
    tools: [h('h2', '', 'GPU time')],
    columns: [
      column.text('label', 'GPU'),
      {
        key: 'compute',
        label: 'Breakdown',
        kind: 'wide',
        unsorted: true,
        show: (_, row) => bar(row),
      },
      column.share('busy', 'Busy', { show: format.percent }),
      column.duration('span', 'Span', { hint: 'From its first work to its last' }),
    ],
    source: localSource(rows),
    pageSize: 8,
    empty: 'This trace has no GPU work',
    open: (row) => showGpu(trace, row),
    csv: () => downloadCsv(trace, 'analysis/gpu', {}),
  });
  return [table.element, items.length > 0 && legend(items)];
}

/** @param {Row} row */
function bar(row) {
  return h(
    'div',
    'stacked',
    ...PARTS.filter(({ key }) => row[key] > 0).map(({ key, label }) => {
      const share = (100 * row[key]) / row.span;
      const title = `${label}: ${format.duration(row[key])}, ${format.percent(share)}`;
      return styled(h('i', { class: key, title }), { flexGrow: String(share) });
    }),
  );
}

/** @param {Row[]} rows */
function legend(rows) {
  const span = sum(rows, (row) => row.span) || 1;
  return h(
    'div',
    'legend',
    ...PARTS.map(({ key, label, hint }) =>
      h(
        'p',
        { title: hint },
        h('i', `swatch ${key}`),
        h('span', 'muted', label),
        h('strong', '', format.percent((100 * sum(rows, (row) => row[key])) / span)),
      ),
    ),
  );
}

/**
 * @param {Trace} trace
 * @param {Row} row
 */
function showGpu(trace, { start, end, gpu, node }) {
  const area = { start, end, tracks: trace.workTracks(node, gpu) };
  const span = { start: String(start), end: String(end) };
  go({ view: undefined, event: undefined, by: undefined, ...span, ...areaPlace(area) });
}
