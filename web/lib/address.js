// The part of the address after "#" holds all that a link or the Back button must bring back.

/**
 * @typedef {object} Place
 * @property {string} [trace]
 * @property {string} [view] overview, compare or sql; the timeline otherwise
 * @property {string} [start] the window; without one, the timeline frames the selection
 * @property {string} [end]
 * @property {string} [event] the selected event
 * @property {string} [area] the selected time, as "START,END"
 * @property {string} [tracks] the tracks of the area; all otherwise
 * @property {string} [pin] the pinned tracks
 * @property {string} [filter] the words that tracks are filtered by
 * @property {string} [by] "stream" to show GPU work by stream
 * @property {string} [base] the trace to compare with
 * @property {string} [range] the name of the ranges that count as steps
 * @property {string} [step] the step to compare
 * @property {string} [base_step] the step to compare it with
 * @property {string} [token] only on arrival
 */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {HTMLElement} [tools] its controls for the top bar
 * @property {(place: Place) => void} [update] called whenever it is shown or the address moves
 */

const MOVED = 'tracehub:moved';
const SETTLE = 'tracehub:settle';

/** @returns {Place} */
export function here() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** @param {Place} place */
export function link(place) {
  const parts = Object.entries(place).filter(([, value]) => value);
  return `#${new URLSearchParams(parts)}`.replaceAll('%2C', ',').replaceAll('%7E', '~');
}

/** Brings the address up to date with the page. */
export function settle() {
  dispatchEvent(new Event(SETTLE));
}

/** Moves to a place, as a step that Back undoes. @param {Place} place */
export function visit(place) {
  settle();
  if (link(place) !== link(here())) history.pushState(null, '', link(place));
  dispatchEvent(new Event(MOVED));
}

/** Visits this place with some parts changed. @param {Place} changes */
export function go(changes) {
  settle();
  visit({ ...here(), ...changes });
}

/** Records what the page already shows, with no step in the history. @param {Place} changes */
export function amend(changes) {
  const hash = link({ ...here(), ...changes });
  history.replaceState(null, '', hash === '#' ? location.pathname : hash);
}

/** Calls the listener now and after each move. @param {(place: Place) => void} listener */
export function onAddress(listener) {
  for (const type of ['popstate', MOVED]) addEventListener(type, () => listener(here()));
  listener(here());
}

/**
 * For a view that amends the address late: the listener must do so now.
 * @param {() => void} listener
 * @param {AbortSignal} signal
 */
export function onSettle(listener, signal) {
  addEventListener(SETTLE, listener, { signal });
}
