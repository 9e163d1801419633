// The kinds of column that tables have.
import { h, styled } from '../lib/dom.js';
import * as format from '../lib/format.js';
import { hashName, shortName } from '../lib/names.js';

/** @import { Row } from '../api/types.js' */
/** @import { Child } from '../lib/dom.js' */

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} label
 * @property {(value: any, row: Row) => Child} show not called for null
 * @property {'number' | 'wide' | 'text'} kind a wide column takes what room is left
 * @property {string} [hint]
 * @property {boolean} [unsorted]
 */

export const EVENT_COLORS = 12;

/** The colour that events of this name have on the timeline. @param {string | null} name */
export function swatch(name) {
  const background = `var(--event-${hashName(name ?? '') % EVENT_COLORS})`;
  return styled(h('i', 'swatch'), { background });
}

/** A long name gives way in its middle, since variants differ at the end. @param {string} name */
export function eventName(name) {
  const short = shortName(name);
  const cut = short.length > 40 ? short.length - 8 : short.length;
  const parts = [short.slice(0, cut), short.slice(cut)].filter(Boolean);
  return h(
    'span',
    { class: 'name', title: name.slice(0, 1000) },
    swatch(name),
    ...parts.map((part) => h('span', '', part)),
  );
}

/**
 * @param {Column['kind']} kind
 * @param {Column['show']} show
 * @returns {(key: string, label: string, more?: Partial<Column>) => Column}
 */
const maker = (kind, show) => (key, label, more) => ({ key, label, kind, show, ...more });

export const text = maker('text', String);
export const name = maker('wide', eventName);
export const count = maker('number', format.count);
export const duration = maker('number', format.duration);
export const change = maker('number', (value) =>
  value ? format.change(value) : h('span', 'faint', '0'),
);
export const bytes = maker('number', format.bytes);
export const bandwidth = maker('number', format.bandwidth);
export const time = maker('number', (value) => format.instant(value));
export const share = maker('number', (percent) => {
  const bar = h('span', 'meter', styled(h('i'), { width: `${percent}%` }));
  return h('span', 'metered', bar, h('span', '', format.percent(percent)));
});
