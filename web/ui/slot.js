import { Latest } from '../lib/async.js';
import { fill, h } from '../lib/dom.js';
import { failure } from './controls.js';

/** @import { Child } from '../lib/dom.js' */

/** Holds content that takes a while: the old stays until the new is there, or the error. */
export class Slot {
  #latest;

  /**
   * @param {string} [className]
   * @param {AbortSignal} [life]
   */
  constructor(className = '', life) {
    this.element = h('div', `slot ${className}`);
    this.#latest = new Latest(life);
  }

  /** @param {...Child} content */
  show(...content) {
    this.#latest.abort();
    this.element.ariaBusy = 'false';
    fill(this.element, ...content);
  }

  /** @param {(signal: AbortSignal) => Promise<Child | Child[]>} build */
  load(build) {
    this.element.ariaBusy = 'true';
    this.#latest.run(
      build,
      (content) => this.#settle([content].flat()),
      (error) => this.#settle([failure(error, () => this.load(build))]),
    );
    return this;
  }

  /** @param {Child[]} content */
  #settle(content) {
    this.element.ariaBusy = 'false';
    fill(this.element, ...content);
  }
}
