// What the browser remembers. Where storage is forbidden, settings last as long as the page.

/** @type {Map<string, string>} */
const unsaved = new Map();

/** Servers under different base paths of one host keep theirs apart. @param {string} name */
const key = (name) => `tracehub:${new URL('.', location.href).pathname}:${name}`;

/** @param {string} name */
export function setting(name) {
  try {
    return unsaved.get(name) ?? localStorage.getItem(key(name));
  } catch {
    return null;
  }
}

/**
 * @param {string} name
 * @param {string} value
 */
export function saveSetting(name, value) {
  try {
    localStorage.setItem(key(name), value);
  } catch {
    unsaved.set(name, value);
  }
}
