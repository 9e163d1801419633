// The trace at a glance: where the time went, and what to look at first.
import { h } from '../lib/dom.js';
import * as format from '../lib/format.js';
import { sum } from '../lib/numbers.js';
import { jumpToEvent } from '../lib/places.js';
import * as column from '../ui/columns.js';
import { listTable } from '../ui/list-table.js';
import { Slot } from '../ui/slot.js';
import { gpuTime } from './gpu-time.js';
import { idleGaps } from './idle.js';
import { qualityBadge } from './quality.js';
import { stepsCard } from './steps-card.js';

/** @import { Trace } from '../api/trace.js' */
/** @import { View } from '../lib/address.js' */

/**
 * @param {Trace} trace
 * @param {AbortSignal} life
 * @returns {View}
 */
export function overviewView(trace, life) {
  /** @type {(label: string, build: (trace: Trace, signal: AbortSignal) => Promise<any>) => Node} */
  const card = (label, build) =>
    h(
      'section',
      { class: 'card', 'aria-label': label },
      new Slot('', life).load((signal) => build(trace, signal)).element,
    );
  const badge = new Slot('', life).load((signal) => qualityBadge(trace, signal));
  const content = h(
    'div',
    'report',
    h('div', 'figures', ...figures(trace), h('span', 'spacer'), badge.element),
    h(
      'div',
      'cards',
      h('div', 'stack-of-cards', card('GPU time', gpuTime), card('Steps', stepsCard)),
      h('div', 'stack-of-cards', card('Top kernels', topKernels), card('Idle gaps', idleGaps)),
    ),
  );
  return { element: h('div', 'view scrolls', content) };
}

/** @param {Trace} trace */
function figures({ info: { duration, counts, schema_version }, tracks }) {
  const onGpus = tracks.filter(({ gpu }) => gpu != null);
  const gpus = new Set(onGpus.map(({ machine, gpu }) => `${machine} ${gpu}`));
  return Object.entries({
    Duration: format.duration(duration),
    Events: format.count(sum(Object.values(counts), (count) => count)),
    Kernels: format.count(counts.kernel_dispatch),
    GPUs: format.count(gpus.size),
    Schema: schema_version,
  }).map(([label, value]) => h('p', '', h('span', 'muted', label), h('strong', '', value)));
}

/**
 * @param {Trace} trace
 * @param {AbortSignal} signal
 */
function topKernels(trace, signal) {
  return listTable(trace, 'summary/kernels', {}, signal, {
    label: 'Top kernels',
    tools: [h('h2', '', 'Top kernels')],
    columns: [
      column.name('name', 'Name'),
      column.count('count', 'Count'),
      column.duration('mean', 'Mean'),
      column.duration('total', 'Total'),
      column.share('percent', 'Share'),
    ],
    sort: '-total',
    pageSize: 8,
    empty: 'This trace has no kernels',
    open: (row) => jumpToEvent(row.longest),
  });
}
