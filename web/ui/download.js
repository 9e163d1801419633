import { apiUrl, request } from '../api/client.js';
import { h } from '../lib/dom.js';
import * as format from '../lib/format.js';
import { toast, toastError } from './toast.js';

/** @import { Parameters } from '../api/types.js' */

/**
 * @param {string} name
 * @param {Blob} content
 */
export function save(name, content) {
  const href = URL.createObjectURL(content);
  h('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/**
 * Saves a reply as a file. A plain link would not do, since it cannot carry the token.
 * @param {string} name
 * @param {string} path
 * @param {Parameters} parameters
 */
export async function download(name, path, parameters) {
  const transfer = new AbortController();
  const status = h('span', '', `Preparing ${name}`);
  const message = toast(status, () => transfer.abort());
  let received = 0;
  const meter = new TransformStream({
    transform(chunk, output) {
      status.textContent = `Downloading ${name}: ${format.bytes((received += chunk.length))}`;
      output.enqueue(chunk);
    },
  });
  try {
    const reply = await request(apiUrl(path, parameters), { signal: transfer.signal });
    save(name, await new Response(reply.body?.pipeThrough(meter)).blob());
  } catch (error) {
    if (!transfer.signal.aborted) toastError(error);
  }
  message.remove();
}
