// Draws a counter as filled steps, with a darker band over the range of values in a bucket.
import { clamp, firstIndex } from '../lib/numbers.js';
import { Raster, withOpacity } from './raster.js';

/** @import { TimelineCounter, Track } from '../api/types.js' */
/** @import { Band } from './loader.js' */
/** @import { Placed } from './pane.js' */
/** @import { Frame } from './plot.js' */

const HEADROOM = 3;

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

export class CounterPainter {
  #raster = new Raster();

  /**
   * @param {Frame} frame
   * @param {Placed} placed
   * @param {Band | undefined} band
   * @param {number} until when the last value stops holding
   */
  paint({ surface, viewport, palette }, { row, y }, band, until) {
    const {
      context,
      ratio,
      element: { width },
    } = surface;
    if (!band?.counter || !row.track || !width) return;
    const { counter } = band;
    const { low, high } = counterScale(row.track);
    const height = Math.round((row.height - HEADROOM - 1) * ratio);
    const stroke = Math.round(ratio);
    const pixels = this.#raster.begin(width, height);
    /** @param {number} value */
    const yOf = (value) => Math.round((1 - (value - low) / (high - low || 1)) * (height - stroke));
    /** @param {number} time */
    const xOf = (time) => clamp(Math.round(viewport.x(time) * ratio), 0, width);
    /** @type {(opacity: number, left: number, right: number, a: number, b: number) => void} */
    const fill = (opacity, left, right, a, b) => {
      const pixel = withOpacity(palette.counterPixel, opacity);
      const end = (Math.max(a, b) + stroke) * width;
      for (let line = Math.min(a, b) * width; line < end; line += width) {
        for (let x = left; x < right; x++) pixels[line + x] = pixel;
      }
    };

    for (let i = bucketAt(counter, viewport.start); i < counter.time.length; i++) {
      const value = i < 0 ? counter.before : counter.last[i];
      const left = xOf(i < 0 ? band.start : counter.time[i]);
      const right = xOf(counter.time[i + 1] ?? Math.min(band.end, until));
      if (left >= width) break;
      if (value === null) continue;
      const level = yOf(value);
      fill(0.28, left, right, level, yOf(0));
      if (counter.min[i] < counter.max[i]) {
        const bucketEnd = Math.max(left + 1, xOf(counter.time[i] + band.step));
        fill(0.5, left, bucketEnd, yOf(counter.min[i]), yOf(counter.max[i]));
      }
      fill(1, left, right, level, level);
      const previous = i > 0 ? counter.last[i - 1] : counter.before;
      const rises = previous !== null && left > 0 && right - left > 3 * ratio;
      if (rises) fill(1, left, left + stroke, yOf(previous), level);
    }
    const top = surface.snap(y + HEADROOM);
    context.drawImage(
      this.#raster.finish(),
      0,
      0,
      width,
      height,
      0,
      top,
      width / ratio,
      height / ratio,
    );
  }
}
