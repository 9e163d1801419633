// The label at the left of each row.
import { isCounter } from '../api/trace.js';
import { h, styled } from '../lib/dom.js';
import * as format from '../lib/format.js';
import { button, iconButton } from '../ui/controls.js';
import { icon } from '../ui/icons.js';
import { counterScale } from './paint-counter.js';

/** @import { Track } from '../api/types.js' */
/** @import { TreeRow } from './tree.js' */

/**
 * @typedef {object} HeadActions
 * @property {(row: TreeRow) => void} toggle
 * @property {(track: Track) => void} pin
 */

/**
 * @param {TreeRow} row
 * @param {HeadActions} actions
 */
export function head(row, actions) {
  const element = row.track ? trackHead(row, row.track, actions) : groupHead(row, actions);
  element.dataset.key = row.key;
  return styled(element, { height: `${row.height}px` });
}

/**
 * @param {TreeRow} row
 * @param {HeadActions} actions
 */
function groupHead(row, { toggle }) {
  const { label, depth, open, members = [] } = row;
  const attributes = { type: 'button', title: label, 'aria-expanded': String(open) };
  return h(
    'div',
    `head group depth-${depth}`,
    h(
      'button',
      { ...attributes, onclick: () => toggle(row) },
      icon(open ? 'down' : 'right'),
      h('span', 'label', label),
      !open && h('span', 'faint', format.count(members.length)),
    ),
  );
}

/**
 * @param {TreeRow} row
 * @param {Track} track
 * @param {HeadActions} actions
 */
function trackHead(row, track, { toggle, pin }) {
  const { label, depth, open } = row;
  const size = format.plural(track.event_count, isCounter(track) ? 'value' : 'event');
  const title = `${label}\n${size}`;
  const pinner = iconButton('pin', `${depth ? 'Pin' : 'Unpin'} ${label}`, () => pin(track));
  const foldLabel = `${open ? 'Fold' : 'Expand'} ${format.count(track.lanes)} lanes`;
  return h(
    'div',
    `head track depth-${depth}`,
    h(
      'div',
      'caption',
      h('div', 'line', h('span', { class: 'label', title }, label), pinner),
      open !== undefined && button(foldLabel, () => toggle(row), { kind: 'link' }),
    ),
    isCounter(track) && axis(track),
  );
}

/** @param {Track} track */
function axis(track) {
  const { low, high } = counterScale(track);
  const marks = [high, low].map((value, i) =>
    value || !i ? format.measure(value, track.units, true) : '0',
  );
  return h('div', 'axis', ...marks.map((mark) => h('span', '', mark)));
}
