// The theme follows the system until the user chooses one.
import { saveSetting, setting } from '../lib/settings.js';
import { iconButton } from './controls.js';

const CHANGED = 'tracehub:theme';
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

export function restoreTheme() {
  const theme = setting('theme') ?? (systemIsDark.matches ? 'dark' : 'light');
  document.documentElement.dataset.theme = theme;
  systemIsDark.onchange = restoreTheme;
  dispatchEvent(new Event(CHANGED));
}

export function themeButton() {
  return iconButton('theme', 'Switch between light and dark', () => {
    saveSetting('theme', document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark');
    restoreTheme();
  });
}

/**
 * @param {() => void} listener
 * @param {AbortSignal} signal
 */
export function onTheme(listener, signal) {
  addEventListener(CHANGED, listener, { signal });
}
