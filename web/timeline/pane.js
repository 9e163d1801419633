import { h } from '../lib/dom.js';
import { clamp, firstIndex } from '../lib/numbers.js';
import { head } from './head.js';
import { laneAt, laneOffset } from './tree.js';

/** @import { HeadActions } from './head.js' */
/** @import { TreeRow } from './tree.js' */

/**
 * A row that is on screen.
 * @typedef {object} Placed
 * @property {TreeRow} row
 * @property {number} y of its top, on the plot
 * @property {number} firstLane the lanes that can be seen
 * @property {number} lastLane
 */

/** A scrolling list of rows. Only those on screen have elements, so any number is cheap. */
export class Pane {
  /** Where the pane lies on the plot. */
  top = 0;
  height = 0;
  /** @type {Placed[]} */
  placed = [];
  /** @type {TreeRow[]} */
  rows = [];
  /** @type {Map<string, TreeRow>} */
  #rowByKey = new Map();
  /** @type {Map<TreeRow, HTMLElement>} */
  #heads = new Map();
  #scrolled = 0;
  #holder = h('div', 'heads');
  #content = h('div', '', this.#holder);
  #actions;

  /**
   * @param {string} label
   * @param {HeadActions} actions
   * @param {() => void} onscroll
   */
  constructor(label, actions, onscroll) {
    this.#actions = actions;
    const attributes = { class: 'pane', role: 'group', 'aria-label': label, tabindex: 0, onscroll };
    this.element = h('div', attributes, this.#content);
    this.#holder.addEventListener('focusin', ({ target }) => {
      const focused = target instanceof Element && target.matches(':focus-visible');
      const key = focused && target.closest('.head')?.getAttribute('data-key');
      if (key) this.reveal(key, 0);
    });
  }

  /** @param {TreeRow[]} rows */
  setRows(rows) {
    const last = rows.at(-1);
    this.rows = rows;
    this.#rowByKey = new Map(rows.map((row) => [row.key, row]));
    this.#content.style.height = `${last ? last.top + last.height : 0}px`;
  }

  /** The row at a height on the plot, on screen or not. @param {number} y */
  indexAt(y) {
    const offset = y - this.top + this.#scrolled;
    return firstIndex(this.rows.length, (i) => this.rows[i].top + this.rows[i].height > offset);
  }

  /**
   * Where a lane is on the plot, on screen or not, if the pane has its track.
   * @param {string} key
   * @param {number} lane
   */
  locate(key, lane) {
    const row = this.#rowByKey.get(key);
    return (
      row && {
        y: this.top - this.#scrolled + row.top + laneOffset(row, lane),
        height: row.laneHeight,
      }
    );
  }

  /**
   * @param {string} key
   * @param {number} lane
   */
  reveal(key, lane) {
    const row = this.#rowByKey.get(key);
    if (!row) return;
    const { scrollTop, clientHeight } = this.element;
    const top = row.top + laneOffset(row, lane);
    const isVisible = top >= scrollTop && top + row.laneHeight <= scrollTop + clientHeight;
    if (!isVisible) this.element.scrollTop = top - clientHeight / 2;
  }

  /** Finds what is on screen now, and puts the heads there. */
  layOut() {
    this.top = this.element.offsetTop;
    this.height = this.element.clientHeight;
    this.#scrolled = Math.round(this.element.scrollTop);
    const first = this.indexAt(this.top);
    const end = this.indexAt(this.top + this.height - 1) + 1;
    this.placed = this.rows.slice(first, end).map((row) => {
      const above = this.#scrolled - row.top;
      const lanes = { firstLane: laneAt(row, above), lastLane: laneAt(row, above + this.height) };
      return { row, y: this.top - above, ...lanes };
    });
    // One more head at each end gives the Tab key somewhere to go.
    this.#showHeads(this.rows.slice(Math.max(0, first - 1), end + 1));
  }

  /** @param {TreeRow[]} rows */
  #showHeads(rows) {
    const focused = this.#holder.querySelector('.head:focus-within');
    const heads = new Map(
      rows.map((row) => [row, this.#heads.get(row) ?? head(row, this.#actions)]),
    );
    for (const [row, element] of this.#heads) if (!heads.has(row)) element.remove();
    this.#heads = heads;
    [...heads].forEach(([row, element], i) => {
      const occupant = this.#holder.children[i];
      if (occupant !== element) this.#holder.insertBefore(element, occupant ?? null);
      const y = row.top - this.#scrolled;
      element.style.top = `${y}px`;
      // The caption of a tall track stays in sight.
      element.style.paddingTop = `${clamp(-y, 0, Math.max(0, row.height - 48))}px`;
      if (focused && !focused.isConnected && focused.getAttribute('data-key') === row.key) {
        [...element.querySelectorAll('button')].at(-1)?.focus({ preventScroll: true });
      }
    });
  }
}
