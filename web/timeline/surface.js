import { h } from '../lib/dom.js';

/** A canvas with one pixel for each of the screen's, drawn on in CSS pixels. */
export class Surface {
  element = h('canvas');
  context = /** @type {CanvasRenderingContext2D} */ (this.element.getContext('2d'));
  width = 0;
  height = 0;
  ratio = 1;

  /** Takes the size that the page gives it, and clears. @param {string} font */
  begin(font) {
    const { element, context } = this;
    this.ratio = devicePixelRatio;
    this.width = element.clientWidth;
    this.height = element.clientHeight;
    const [width, height] = [this.width, this.height].map((size) => Math.round(size * this.ratio));
    if (element.width !== width || element.height !== height) {
      Object.assign(element, { width, height });
    }
    context.setTransform(this.ratio, 0, 0, this.ratio, 0, 0);
    context.clearRect(0, 0, this.width + 1, this.height + 1);
    context.imageSmoothingEnabled = false;
    context.font = font;
    context.textRendering = 'optimizeSpeed'; // no ligatures: names show as they are spelled
    context.textBaseline = 'middle';
    return context;
  }

  /** The nearest edge between two of the screen's pixels. @param {number} position */
  snap(position) {
    return Math.round(position * this.ratio) / this.ratio;
  }

  /**
   * Fills a rectangle with sharp edges, at least one of the screen's pixels in size.
   * @param {string} color
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   */
  box(color, x, y, width, height) {
    const [left, top, least] = [this.snap(x), this.snap(y), 1 / this.ratio];
    this.context.fillStyle = color;
    this.context.fillRect(
      left,
      top,
      Math.max(least, this.snap(x + width) - left),
      Math.max(least, this.snap(y + height) - top),
    );
  }

  /** @param {MouseEvent} event */
  locate(event) {
    const { left, top } = this.element.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }
}
