// The panel under the timeline: details of the selected event, and tables of the selected area.
import { drag, fill, h } from '../lib/dom.js';
import * as format from '../lib/format.js';
import { MOST_AREA_TRACKS } from '../lib/limits.js';
import { clamp } from '../lib/numbers.js';
import { saveSetting, setting } from '../lib/settings.js';
import { iconButton } from '../ui/controls.js';
import { icon } from '../ui/icons.js';
import { Slot } from '../ui/slot.js';
import { details } from './details.js';
import { eventsTable } from './events.js';
import { summary } from './summary.js';

/** @import { Trace } from '../api/trace.js' */
/** @import { Area } from '../lib/places.js' */
/** @import { Selection } from '../timeline/selection.js' */

const TABS = /** @type {const} */ (['Details', 'Summary', 'Events']);
const LOWEST = 120;

/** @typedef {typeof TABS[number]} Tab */

export class Drawer {
  /** The open tab; none while the drawer is shut. @type {Tab | undefined} */
  #tab;
  /** @type {Tab} */
  #lastTab = 'Summary';
  /** @type {Area | undefined} */
  #area;
  /** @type {string | undefined} */
  #eventId;
  /** The tabs whose tables are of the present area. @type {Set<Tab>} */
  #filled = new Set();
  #buttons = TABS.map((tab) =>
    h('button', { type: 'button', onclick: () => this.#open(tab) }, tab),
  );
  #scope = h('span', 'muted');
  #toggle = iconButton('up', 'Open or shut the drawer', () =>
    this.#open(this.#tab ? undefined : this.#lastTab),
  );
  #panels;
  #body;
  #trace;

  /**
   * @param {Trace} trace
   * @param {AbortSignal} life
   */
  constructor(trace, life) {
    this.#trace = trace;
    this.#panels = TABS.map(() => new Slot('panel', life));
    this.#body = h('div', 'drawer-body', ...this.#panels.map((panel) => panel.element));
    const bar = h(
      'div',
      'drawer-bar',
      h('nav', 'tabs', ...this.#buttons),
      h('span', 'spacer'),
      this.#scope,
      this.#toggle,
    );
    const attributes = { class: 'drawer', 'aria-label': 'Selection' };
    this.element = h('section', attributes, this.#handle(), bar, this.#body);
    this.#resize(Number(setting('drawer')) || 250);
    this.#open(undefined);
  }

  /** @param {Selection} selection */
  show(selection) {
    const { id, area } = selection;
    const isNewArea = JSON.stringify(area) !== JSON.stringify(this.#area);
    const isNewEvent = id !== this.#eventId;
    // Going through the rows of a table must not take the table away.
    const isBrowsing = this.#tab && this.#body.contains(document.activeElement);
    [this.#area, this.#eventId] = [area, id];
    if (isNewArea) this.#filled.clear();
    this.#panels[0].show(...details(this.#trace, selection));

    if (area && isNewArea && !id) this.#open(this.#tab === 'Events' ? 'Events' : 'Summary');
    else if (id && isNewEvent && !isBrowsing) this.#open('Details');
    else this.#open(!id && !area && (isNewEvent || isNewArea) ? undefined : this.#tab);
  }

  /** @param {Tab | undefined} tab */
  #open(tab) {
    const area = this.#area;
    this.#tab = tab;
    this.#lastTab = tab ?? this.#lastTab;
    this.#body.hidden = !tab;
    fill(this.#toggle, icon(tab ? 'down' : 'up'));
    fill(this.#scope, tab && tab !== 'Details' && describe(area));
    TABS.forEach((each, i) => {
      this.#buttons[i].ariaCurrent = String(each === tab);
      this.#panels[i].element.hidden = each !== tab;
    });
    if (!tab || tab === 'Details' || this.#filled.has(tab)) return;
    this.#filled.add(tab);
    const filter = { start: area?.start, end: area?.end, track: area?.tracks?.join() };
    const panel = this.#panels[TABS.indexOf(tab)];
    if (tab === 'Events') panel.show(eventsTable(this.#trace, filter));
    else panel.load((signal) => summary(this.#trace, filter, signal));
  }

  #handle() {
    const attributes = { role: 'separator', 'aria-label': 'Resize the drawer', tabindex: 0 };
    const handle = h('div', { class: 'handle', ...attributes });
    /** @param {number} height */
    const resize = (height) => {
      if (!this.#tab) this.#open(this.#lastTab);
      saveSetting('drawer', String(this.#resize(height)));
    };
    handle.onpointerdown = (press) => {
      const bottom = press.clientY + this.#body.offsetHeight;
      press.preventDefault();
      drag(press, (event) => resize(bottom - event.clientY));
    };
    handle.onkeydown = ({ key }) => {
      const change = { ArrowUp: 24, ArrowDown: -24 }[key];
      if (change) resize(this.#body.offsetHeight + change);
    };
    return handle;
  }

  /** @param {number} wanted */
  #resize(wanted) {
    const height = Math.round(clamp(wanted, LOWEST, innerHeight - 2 * LOWEST));
    this.#body.style.height = `${height}px`;
    return height;
  }
}

/** @param {Area | undefined} area */
function describe(area) {
  if (!area) return 'The whole trace';
  let tracks = area.tracks ? format.plural(area.tracks.length, 'track') : 'all tracks';
  if (area.tracks?.length === MOST_AREA_TRACKS) tracks += ' (the most that a drag selects)';
  return `${format.duration(area.end - area.start)} from ${format.instant(area.start)}, ${tracks}`;
}
