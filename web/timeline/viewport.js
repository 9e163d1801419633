import { clamp } from '../lib/numbers.js';

/** @import { Span } from '../api/types.js' */

/** The closest zoom, in nanoseconds across the plot. */
const SHORTEST = 5;

/** The window of time on screen, and how it maps to pixels. Its ends need not be whole. */
export class Viewport {
  start = 0;
  width = 1;
  #onChange;

  /**
   * @param {number} duration of the trace
   * @param {() => void} onChange
   */
  constructor(duration, onChange) {
    this.duration = Math.max(duration, SHORTEST);
    this.end = this.duration;
    this.#onChange = onChange;
  }

  get length() {
    return this.end - this.start;
  }

  /** @param {number} time */
  x(time) {
    return ((time - this.start) / this.length) * this.width;
  }

  /** @param {number} x */
  time(x) {
    return this.start + (x / this.width) * this.length;
  }

  /** Shows the span, or the nearest one that lies in the trace. @param {Span} span */
  show({ start, end }) {
    const length = clamp(end - start, SHORTEST, this.duration);
    this.start = clamp(start + (end - start - length) / 2, 0, this.duration - length);
    this.end = this.start + length;
    this.#onChange();
  }

  showAll() {
    this.show({ start: 0, end: this.duration });
  }

  /** @param {number} pixels */
  pan(pixels) {
    this.show({ start: this.time(pixels), end: this.time(this.width + pixels) });
  }

  /**
   * @param {number} factor above 1 zooms in
   * @param {number} [x] the point that stays where it is
   */
  zoom(factor, x = this.width / 2) {
    const length = clamp(this.length / factor, SHORTEST, this.duration);
    const start = this.time(x) - (x / this.width) * length;
    this.show({ start, end: start + length });
  }

  /** Zooms to the span, with some room around it. @param {Span} span */
  focus({ start, end }) {
    const margin = end > start ? (end - start) / 3 : Math.min(this.length / 8, 5000);
    this.show({ start: start - margin, end: end + margin });
  }

  /** Moves no more than it takes to make the span easy to see. @param {Span} span */
  reveal({ start, end }) {
    const length = end > start ? Math.min(this.length, (end - start) * 200) : this.length;
    if (length === this.length && end > this.start && start < this.end) return;
    const middle = start + Math.min(end - start, length / 2) / 2;
    this.show({ start: middle - length / 2, end: middle + length / 2 });
  }
}
