import { h } from '../lib/dom.js';
import { themeButton } from './theme.js';

/** @import { Child } from '../lib/dom.js' */

/**
 * @param {Child[]} [left]
 * @param {Child[]} [right]
 */
export function topBar(left = [], right = []) {
  const logo = h('img', { src: 'icon.svg', alt: '', width: 18, height: 18 });
  const home = h('a', { class: 'brand', href: '#', title: 'All traces' }, logo, 'tracehub');
  return h('header', 'top-bar', home, ...left, h('span', 'spacer'), ...right, themeButton());
}
