// The steps of a job: a chart in time order, and a table with the slowest first.
import { go } from '../lib/address.js';
import { h, styled } from '../lib/dom.js';
import * as format from '../lib/format.js';
import { jumpToEvent } from '../lib/places.js';
import * as column from '../ui/columns.js';
import { button, notice } from '../ui/controls.js';
import { downloadCsv } from '../ui/list-table.js';
import { Slot } from '../ui/slot.js';
import { localSource, Table } from '../ui/table.js';
import { familyChoice, familyFilter, findFamilies, findSteps, slowestAndTypical } from './steps.js';

/** @import { Trace } from '../api/trace.js' */
/** @import { Row } from '../api/types.js' */
/** @import { Family } from './steps.js' */

const MOST_BARS = 120;
/** A step stands out when it takes this many times the median. */
const SLOW = 1.25;

/**
 * @param {Trace} trace
 * @param {AbortSignal} signal
 */
export async function stepsCard(trace, signal) {
  const families = await findFamilies(trace, signal);
  if (!families.length) {
    const how = 'Mark them with roctxRangePush, or with record_function in PyTorch.';
    return [
      h('div', 'table-bar', h('h2', '', 'Steps')),
      notice('This trace has no marked ranges', h('p', '', how)),
    ];
  }
  const slot = new Slot('', signal);
  /** @param {Family} family */
  const show = (family) =>
    slot.load(async (signal) => {
      const { steps, isCut } = await findSteps(trace, family, signal);
      const table = new Table({
        label: 'Steps',
        tools: [h('h2', '', 'Steps'), familyChoice(families, family, show)],
        columns: [
          column.text('label', 'Step'),
          column.name('track', 'Track', { show: (id) => h('span', 'muted', trace.trackLabel(id)) }),
          column.duration('start', 'At'),
          column.duration('gpu_total', 'GPU time', { hint: 'The work that it launched' }),
          column.duration('duration', 'Length'),
        ],
        source: localSource(steps),
        sort: '-duration',
        pageSize: 8,
        empty: 'No such ranges',
        open: (row) => jumpToEvent(row.id),
        csv: () => downloadCsv(trace, 'analysis/ranges/instances', familyFilter(family)),
      });
      return [table.element, ...(steps.length > 1 ? chart(steps, family, isCut) : [])];
    });
  return show(families[0]).element;
}

/**
 * @param {Row[]} steps
 * @param {Family} family
 * @param {boolean} isCut
 */
function chart(steps, family, isCut) {
  const { slowest, typical } = slowestAndTypical(steps);
  // Ranks take each step together, so a bar stands for all of them and shows the slowest.
  const tracks = new Set(steps.map(({ track }) => track)).size;
  const ranks = steps.length >= 2 * tracks ? tracks : 1;
  const perBar = ranks * Math.ceil(steps.length / ranks / MOST_BARS);
  const bars = Array.from({ length: Math.ceil(steps.length / perBar) }, (_, i) => {
    const [step] = steps
      .slice(i * perBar, (i + 1) * perBar)
      .sort((a, b) => b.duration - a.duration);
    const bar = h('i', {
      class: step.duration > SLOW * typical.duration && 'slow',
      title: `${step.label}: ${format.duration(step.duration)}`,
      onclick: () => jumpToEvent(step.id),
    });
    return styled(bar, { height: `${(100 * step.duration) / (slowest.duration || 1)}%` });
  });
  /** @type {(label: string, step: Row) => HTMLElement} */
  const figure = (label, { duration }) =>
    h('p', '', h('span', 'muted', label), h('strong', '', format.duration(duration)));
  const compare = () =>
    go({ view: 'compare', base: '', range: family.stem, step: slowest.id, base_step: typical.id });
  return [
    h('div', { class: 'bars', role: 'img', 'aria-label': 'Step lengths in time order' }, ...bars),
    h(
      'div',
      'legend',
      figure('Median', typical),
      figure('Slowest', slowest),
      isCut && h('span', 'muted', `of the first ${format.count(steps.length)}`),
      h('span', 'spacer'),
      button('Compare them', compare, { kind: 'link' }),
    ),
  ];
}
