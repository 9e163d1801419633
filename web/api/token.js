import { saveSetting, setting } from '../lib/settings.js';

/** @type {(refused: boolean) => Promise<string>} */
let ask;
/** @type {Promise<void> | undefined} */
let asking;

export const saveToken = (/** @type {string} */ token) => saveSetting('token', token);

/** The value of the Authorization header, if there is a token. */
export function authorization() {
  const token = setting('token');
  return token && /^[!-~]+$/.test(token) ? `Bearer ${token}` : undefined;
}

/** @param {typeof ask} prompt gets a token from the user */
export function onTokenNeeded(prompt) {
  ask = prompt;
}

/**
 * Resolves when there is another token to try. All who wait share one question.
 * @param {string | undefined} refused the header that the server refused
 */
export async function renewToken(refused) {
  if (refused !== authorization()) return;
  asking ??= ask(Boolean(refused)).then((token) => {
    saveToken(token);
    asking = undefined;
  });
  await asking;
}
