/** Pixels that are set one by one and then drawn at once, which beats thousands of rectangles. */
export class Raster {
  #canvas = new OffscreenCanvas(1, 1);
  #context = /** @type {OffscreenCanvasRenderingContext2D} */ (
    this.#canvas.getContext('2d', { willReadFrequently: true })
  );
  #image = new ImageData(1, 1);

  /**
   * Gives clear pixels, row by row.
   * @param {number} width
   * @param {number} height
   */
  begin(width, height) {
    if (this.#image.width !== width || this.#image.height < height) {
      this.#image = new ImageData(width, height);
      Object.assign(this.#canvas, { width, height });
    }
    return new Uint32Array(this.#image.data.buffer).fill(0);
  }

  /** Gives the pixels as something to draw. */
  finish() {
    this.#context.putImageData(this.#image, 0, 0);
    return this.#canvas;
  }
}

/**
 * @param {number} color one of the palette's pixels
 * @param {number} opacity from 0 to 1
 */
export const withOpacity = (color, opacity) => color | ((opacity * 255) << 24);
