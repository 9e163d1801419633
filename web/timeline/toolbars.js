// The controls above the track names, and those in the top bar.
import { go } from '../lib/address.js';
import { debounced } from '../lib/async.js';
import { fill, h } from '../lib/dom.js';
import { iconButton, searchField, segments } from '../ui/controls.js';
import { icon } from '../ui/icons.js';

/** @import { PointerInput } from './pointer.js' */
/** @import { Scene } from './scene.js' */

/** @param {Scene} scene */
export function trackControls(scene) {
  const { tree } = scene;
  const applyFilter = debounced(
    () => scene.rearrange(() => (tree.filter = filter.input.value)),
    80,
  );
  const filter = searchField('Filter tracks', applyFilter);
  const modes = [
    { value: '', label: 'Queues' },
    { value: 'stream', label: 'Streams' },
  ];
  const mode = segments('Show GPU work by', modes, (by) => go({ by }));
  const fold = iconButton('collapse', 'Collapse or expand all', () =>
    scene.rearrange(() => tree.toggleAll()),
  );
  const below = h('div', 'tools', tree.hasStreams && mode.element, h('span', 'spacer'), fold);
  const update = () => {
    if (document.activeElement !== filter.input) filter.input.value = tree.filter;
    mode.set(tree.byStream ? 'stream' : '');
    fill(fold, icon(tree.isCollapsed ? 'expand' : 'collapse'));
  };
  return { element: h('div', 'corner', filter.element, below), update };
}

/**
 * @param {Scene} scene
 * @param {PointerInput} pointer
 */
export function windowControls({ viewport }, pointer) {
  const mode = segments(
    'What a drag does',
    [
      { value: 'pan', label: 'Drag to pan', symbol: 'pan' },
      { value: 'select', label: 'Drag to select (or hold Shift)', symbol: 'select' },
    ],
    (value) => (pointer.selects = value === 'select'),
  );
  return [
    mode.element,
    iconButton('minus', 'Zoom out (S)', () => viewport.zoom(1 / 2)),
    iconButton('plus', 'Zoom in (W)', () => viewport.zoom(2)),
    iconButton('fit', 'Show the whole trace (0)', () => viewport.showAll()),
  ];
}
