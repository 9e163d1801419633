// A console for read-only SQL.
import { post } from '../api/client.js';
import { csv } from '../lib/csv.js';
import { h } from '../lib/dom.js';
import { jumpToArea, jumpToEvent } from '../lib/places.js';
import { button, dropdown, notice } from '../ui/controls.js';
import { save } from '../ui/download.js';
import { Slot } from '../ui/slot.js';
import { localSource, Table } from '../ui/table.js';
import { toastError } from '../ui/toast.js';

/** @import { Trace } from '../api/trace.js' */
/** @import { List, Row, TraceEvent } from '../api/types.js' */
/** @import { View } from '../lib/address.js' */
/** @import { Column } from '../ui/columns.js' */

/** @typedef {{ columns: string[], rows: unknown[][], truncated: boolean }} Answer */

const EXAMPLES = Object.entries({
  'Longest kernels':
    'SELECT name, start, end, duration\nFROM kernels\nORDER BY duration DESC\nLIMIT 100',
  'Kernel totals': 'SELECT * FROM top_kernels',
  'Calls by name':
    'SELECT name, count(*) AS calls, sum(duration) AS total\nFROM regions\n' +
    'GROUP BY name\nORDER BY total DESC',
  'Largest copies':
    'SELECT name, start, end, size\nFROM memory_copies\nORDER BY size DESC\nLIMIT 100',
  'Tables and views':
    'SELECT name AS source, type, ncol AS columns\nFROM pragma_table_list\n' +
    "WHERE name NOT LIKE 'sqlite%'\nORDER BY name",
}).map(([label, value]) => ({ label, value }));

/**
 * @param {Trace} trace
 * @param {AbortSignal} life
 * @returns {View}
 */
export function sqlView(trace, life) {
  if (trace.info.kind === 'run') {
    const hint = h('p', '', 'Open one of its member traces to query that.');
    return { element: h('div', 'view', notice('A run has no database of its own', hint)) };
  }
  const editor = h('textarea', { 'aria-label': 'SQL', spellcheck: 'false', rows: 6 });
  const result = new Slot('card panel', life);
  const run = () =>
    result.load(async (signal) =>
      answerTable(trace, await post(trace.path('sql'), { sql: editor.value }, signal)),
    );
  const examples = dropdown(
    'Examples',
    [{ value: '', label: 'Examples' }, ...EXAMPLES],
    '',
    (sql) => {
      [editor.value, examples.value] = [sql, ''];
      run();
    },
  );
  editor.value = EXAMPLES[0].value;
  editor.onkeydown = (key) => {
    if (key.key === 'Enter' && (key.ctrlKey || key.metaKey)) run();
  };
  result.show(
    notice(
      'Run a statement to see its rows',
      h('p', '', 'Rows with start and end columns, or with a name, lead to the timeline.'),
    ),
  );
  const bar = h(
    'div',
    'choices',
    button('Run', run, { kind: 'primary' }),
    h('kbd', '', 'Ctrl + Enter'),
    h('span', 'spacer'),
    h('span', 'muted', 'One read-only SQLite statement'),
    examples,
  );
  return { element: h('div', 'view console', editor, bar, result.element) };
}

/**
 * @param {Trace} trace
 * @param {Answer} answer
 */
function answerTable(trace, { columns, rows, truncated }) {
  /** @type {(label: string, index: number) => Column} */
  const describe = (label, index) => {
    const isNumber = rows.every((row) => /^(-?[\d.]+(e.\d+)?|null)$/.test(String(row[index])));
    /** @param {unknown} value */
    const show = (value) => h('span', { title: String(value).slice(0, 1000) }, String(value));
    return { key: String(index), label, kind: isNumber ? 'number' : 'text', show };
  };
  const [name, start, end] = ['name', 'start', 'end'].map((label) => columns.indexOf(label));
  /** @param {Row} row */
  const open = (row) => jumpToRow(trace, row[name], row[start], row[end]).catch(toastError);
  return new Table({
    label: 'Result',
    columns: columns.map(describe),
    source: localSource(rows),
    empty: 'No rows',
    tools: [h('h2', '', 'Result'), truncated && h('span', 'badge host', 'Cut at the row limit')],
    open: name >= 0 || start >= 0 ? open : undefined,
    csv: () => save(`${trace.id}.sql.csv`, csv([columns, ...rows])),
  }).element;
}

/**
 * Leads to the event with these times, else to the times, else to the longest event of this name.
 * @param {Trace} trace
 * @param {string | undefined} name
 * @param {string | number | undefined} start on the stored clock
 * @param {string | number | undefined} end
 */
async function jumpToRow(trace, name, start, end) {
  /** @param {unknown} stored */
  const relative = (stored) => Number(BigInt(String(stored)) - BigInt(trace.info.origin ?? 0));
  const isTimed = [start, end ?? start].every((time) => /^-?\d+$/.test(String(time)));
  const span = isTimed ? { start: relative(start), end: relative(end ?? start) } : undefined;
  const filter = span
    ? { ...span, match: 'contained', min_duration: span.end - span.start }
    : { name: name ?? '?', sort: '-duration' };
  /** @type {List<TraceEvent>} */
  const { items } = await trace.get('events', { ...filter, limit: 20 });
  const event = items.find((each) => each.name === name) ?? items[0];
  if (event) jumpToEvent(event.id);
  else if (span) jumpToArea(span);
  else throw new Error('No event has the name in this row.');
}
