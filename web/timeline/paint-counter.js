// Draws a counter as filled steps, with a paler band where a bucket holds higher values.
import { clamp, firstIndex } from '../lib/numbers.js';

/** @import { TimelineCounter, Track } from '../api/types.js' */
/** @import { Band } from './loader.js' */
/** @import { Placed } from './pane.js' */
/** @import { Frame } from './plot.js' */

/** The whole track's range, so that panning never rescales it. @param {Track} track */
export function counterScale({ min, max }) {
  return { low: Math.min(0, min ?? 0), high: Math.max(0, max ?? 0) };
}

/**
 * The last bucket at or before a time, or -1.
 * @param {TimelineCounter} counter
 * @param {number} time
 */
export function bucketAt(counter, time) {
  return firstIndex(counter.time.length, (i) => counter.time[i] > time) - 1;
}

/**
 * @param {Frame} frame
 * @param {Placed} placed
 * @param {Band | undefined} band
 */
export function paintCounter({ surface, viewport, palette }, { row, y }, band) {
  if (!band?.counter || !row.track) return;
  const { counter } = band;
  const { low, high } = counterScale(row.track);
  const bottom = y + row.height - 1;
  /** @param {number} value */
  const yOf = (value) => bottom - ((value - low) / (high - low || 1)) * (row.height - 5);
  /** @param {number} time */
  const xOf = (time) => clamp(viewport.x(time), -1, surface.width + 1);
  /** @type {(opacity: number, left: number, right: number, a: number, b: number) => void} */
  const fill = (opacity, left, right, a, b) => {
    surface.context.globalAlpha = opacity;
    surface.box(palette.counter, left, Math.min(a, b), right - left, Math.abs(a - b));
  };

  for (let i = bucketAt(counter, viewport.start); i < counter.time.length; i++) {
    const value = i < 0 ? counter.before : counter.last[i];
    const left = surface.snap(xOf(i < 0 ? band.start : counter.time[i]));
    const right = surface.snap(xOf(counter.time[i + 1] ?? band.end));
    if (left > surface.width) break;
    if (value === null) continue;
    if (counter.min[i] < counter.max[i]) {
      const bucketEnd = Math.min(right, xOf(counter.time[i] + band.step));
      fill(0.25, left, bucketEnd, yOf(counter.min[i]), yOf(counter.max[i]));
    }
    if (right === left) continue;
    fill(0.25, left, right, yOf(value), yOf(0));
    fill(1, left, right, yOf(value) - 1, yOf(value));
    const previous = i > 0 ? counter.last[i - 1] : value;
    if (Math.abs(yOf(previous) - yOf(value)) > 1 && right - left > 3) fill(1, left, left + 1, yOf(previous), yOf(value));
  }
  surface.context.globalAlpha = 1;
}
