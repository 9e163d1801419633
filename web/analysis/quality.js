// Whether the trace can be trusted.
import { h } from '../lib/dom.js';
import * as format from '../lib/format.js';
import { jumpToEvent } from '../lib/places.js';
import { button } from '../ui/controls.js';
import { openDialog } from '../ui/dialog.js';
import { icon } from '../ui/icons.js';

/** @import { Trace } from '../api/trace.js' */
/** @import { List, Row } from '../api/types.js' */

/**
 * @param {Trace} trace
 * @param {AbortSignal} signal
 */
export async function qualityBadge(trace, signal) {
  /** @type {List} */
  const { items } = await trace.get('quality', {}, signal);
  if (!items.length) return h('span', 'verdict good', icon('check'), 'No data-quality findings');
  const attributes = { type: 'button', class: 'verdict warn', onclick: () => showFindings(items) };
  return h(
    'button',
    attributes,
    icon('warning'),
    format.plural(items.length, 'data-quality finding'),
  );
}

/** @param {Row[]} findings */
function showFindings(findings) {
  /** @type {(id: string, index: number) => HTMLElement} */
  const example = (id, index) =>
    button(
      `Example ${index + 1}`,
      () => {
        dialog.close();
        jumpToEvent(id);
      },
      { kind: 'link' },
    );
  /** @type {HTMLDialogElement} */
  const dialog = openDialog(
    'Data quality',
    findings.map(({ code, count, detail, examples }) =>
      h(
        'section',
        'finding',
        h('p', '', h('strong', '', format.words(code)), h('span', 'badge', format.count(count))),
        h('p', 'muted', detail),
        h('p', '', ...(examples ?? []).slice(0, 5).map(example)),
      ),
    ),
  );
}
