import { h } from '../lib/dom.js';
import { failure } from './controls.js';
import { openForm } from './dialog.js';

/**
 * @param {boolean} refused whether a token was tried
 * @returns {Promise<string>}
 */
export function askForToken(refused) {
  const input = h('input', { type: 'password', required: true, autocomplete: 'off' });
  const content = [
    h(
      'p',
      '',
      'Paste the token, or the whole link that ',
      h('code', '', 'tracehub serve'),
      ' printed when it started. This browser will remember it.',
    ),
    h('label', '', 'Token', input),
    refused && failure(new Error('The server did not accept the last token.')),
  ];
  return new Promise((resolve) => {
    const action = () => resolve(input.value.trim().replace(/^.*[#&]token=([^&]*).*$/, '$1'));
    const title = 'This server needs a token';
    openForm({ title, content, verb: 'Continue', action, closable: false });
  });
}
