/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

/**
 * The first index at which a test holds, given that it holds for all later ones; else `length`.
 * @param {number} length
 * @param {(index: number) => boolean} holds
 */
export function firstIndex(length, holds) {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} value
 */
export function sum(items, value) {
  return items.reduce((total, item) => total + value(item), 0);
}

/**
 * The greatest value, or 0 if none is positive.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} value
 */
export function greatest(items, value) {
  return items.reduce((most, item) => Math.max(most, value(item)), 0);
}
