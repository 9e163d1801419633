import { ApiError, apiUrl, tracePath, UNREACHABLE } from './client.js';
import { authorization } from './token.js';

/** @import { Parameters, Row } from './types.js' */

/**
 * Uploads with XMLHttpRequest, since fetch does not tell how much it has sent.
 * @param {string} name
 * @param {Blob} file
 * @param {Parameters} parameters
 * @param {(share: number) => void} onProgress
 * @param {AbortSignal} signal
 * @returns {Promise<Row>}
 */
export function upload(name, file, parameters, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const sender = new XMLHttpRequest();
    sender.open('PUT', apiUrl(tracePath(name), parameters));
    const header = authorization();
    if (header) sender.setRequestHeader('Authorization', header);
    sender.setRequestHeader('Prefer', 'respond-async'); // the list shows the indexing
    sender.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    sender.onload = () => {
      if (sender.status === 201) resolve(JSON.parse(sender.responseText));
      else reject(new ApiError(sender.status, sender.responseText));
    };
    sender.onerror = () => reject(new Error(UNREACHABLE));
    sender.onabort = () => reject(signal.reason);
    signal.addEventListener('abort', () => sender.abort());
    sender.send(file);
  });
}

/** A name that the server takes for a trace. @param {string} text */
export function traceName(text) {
  return (
    text
      .replace(/[^A-Za-z0-9._-]+/g, '_')
      .slice(-120)
      .replace(/^\.+/, '') || 'trace'
  );
}
