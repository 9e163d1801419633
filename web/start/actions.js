// What can be done to the traces in the list.
import { apiUrl, post, request, tracePath } from '../api/client.js';
import { traceName } from '../api/upload.js';
import { visit } from '../lib/address.js';
import { h } from '../lib/dom.js';
import { openForm } from '../ui/dialog.js';

/** @import { Listing } from '../api/types.js' */

/**
 * @param {Listing} trace
 * @param {() => void} onDeleted
 */
export function confirmDelete({ id, kind }, onDeleted) {
  const effect = kind === 'run' ? 'Its member traces stay.' : 'This cannot be undone.';
  openForm({
    title: kind === 'run' ? 'Delete this run?' : 'Delete this trace?',
    content: [h('p', '', h('strong', '', id), ` will be removed from the server. ${effect}`)],
    verb: 'Delete',
    action: () => request(apiUrl(tracePath(id)), { method: 'DELETE' }).then(onDeleted),
  });
}

/** @param {string[]} members in order */
export function openAsRun(members) {
  const [first, last] = [members[0], members[members.length - 1]];
  const shared = first.slice(
    0,
    [...first].findIndex((letter, i) => letter !== last[i]),
  );
  const stem = shared.replace(/[\d._~-]+$/, '');
  const name = h('input', { type: 'text', value: traceName(stem ? `${stem}-run` : 'run') });
  const about = `These ${members.length} traces will share one time axis. Nothing is copied.`;
  openForm({
    title: 'Open as one run',
    content: [h('p', '', about), h('label', '', 'Name', name)],
    verb: 'Open',
    action: async () => {
      await post('runs', { name: name.value, members });
      visit({ trace: name.value });
    },
  });
}
