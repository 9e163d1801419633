// The page of one trace: the top bar, and whichever of its views the address names.
import { Trace } from '../api/trace.js';
import { compareView } from '../analysis/compare.js';
import { overviewView } from '../analysis/overview.js';
import { sqlView } from '../analysis/sql.js';
import { go, here } from '../lib/address.js';
import { fill, h, isReserved } from '../lib/dom.js';
import { timelineView } from '../timeline/view.js';
import { button, failure, iconButton, notice, progressBar } from '../ui/controls.js';
import { topBar } from '../ui/top-bar.js';
import { exportMenu } from './export-menu.js';
import { showHelp } from './help.js';

/** @import { Place, View } from '../lib/address.js' */

/** @type {{ key?: string, label: string, make: (trace: Trace, life: AbortSignal) => View }[]} */
const VIEWS = [
  { label: 'Timeline', make: timelineView },
  { key: 'overview', label: 'Overview', make: overviewView },
  { key: 'compare', label: 'Compare', make: compareView },
  { key: 'sql', label: 'SQL', make: sqlView },
];

/**
 * @param {string} id
 * @param {AbortSignal} life
 * @returns {View}
 */
export function tracePage(id, life) {
  const tabs = VIEWS.map(({ key, label }) =>
    h('button', { type: 'button', onclick: () => go({ view: key }) }, label),
  );
  const nav = h('nav', { class: 'tabs', 'aria-label': 'Views', hidden: true }, ...tabs);
  const tools = h('div', 'tools');
  const menus = h('div', 'tools');
  const main = h('main', 'views');
  const title = h('h1', { title: id }, id);
  const bar = topBar([title, nav], [tools, menus, iconButton('help', 'Help (?)', showHelp)]);
  /** Views are kept once made, so that coming back finds them as they were. @type {View[]} */
  const views = [];
  /** @type {Trace | undefined} */
  let trace;

  /** @param {Place} place */
  function update(place) {
    if (!trace) return;
    const index = Math.max(
      0,
      VIEWS.findIndex(({ key }) => key === place.view),
    );
    const view = (views[index] ??= VIEWS[index].make(trace, life));
    if (!view.element.isConnected) main.append(view.element);
    if (tools.firstChild !== view.tools) fill(tools, view.tools);
    views.forEach((each) => (each.element.inert = each !== view));
    tabs.forEach((tab, i) => (tab.ariaCurrent = String(i === index)));
    view.update?.(place);
  }

  /** What is on screen is of the old trace, and all that could be fetched is of the new. */
  function offerReload() {
    if (!trace) return;
    trace = undefined;
    for (const part of [nav, tools, menus]) part.remove();
    views.forEach((view) => (view.element.inert = true));
    const why = h('p', '', 'It was replaced or changed on the server after this page opened it.');
    const reload = button('Reload', () => location.reload(), { kind: 'primary' });
    fill(main, notice('This trace has changed', why, reload));
  }

  async function open() {
    const bar = progressBar('Indexing', null);
    const waiting = notice('Indexing', bar, h('p', '', 'This happens once for each trace.'));
    /** @param {number | null} share */
    const showProgress = (share) => {
      if (share) bar.value = share;
      if (!waiting.isConnected) fill(main, waiting);
    };
    try {
      trace = await Trace.open(id, showProgress, life);
    } catch (error) {
      const reason = failure(/** @type {Error} */ (error), open);
      fill(main, notice('This trace did not open', reason, h('a', { href: '#' }, 'All traces')));
      return;
    }
    trace.onReplaced = offerReload;
    fill(main);
    fill(menus, ...exportMenu(trace));
    nav.hidden = false;
    update(here());
  }

  addEventListener(
    'keydown',
    (key) => {
      if (key.key === '?' && !isReserved(key)) showHelp();
    },
    { signal: life },
  );
  addEventListener('focus', () => trace?.checkRevision(), { signal: life });
  open();
  return { element: h('div', 'page', bar, main), update };
}
