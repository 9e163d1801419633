// The mouse, the touchpad and fingers.
import { drag } from '../lib/dom.js';
import { MOST_AREA_TRACKS } from '../lib/limits.js';
import { clamp } from '../lib/numbers.js';

/** @import { Plot } from './plot.js' */
/** @import { Scene } from './scene.js' */

/** A press that moves fewer pixels than this is a click. */
const SLOP = 4;

export class PointerInput {
  /** Whether a plain drag selects, rather than pans. */
  selects = false;
  /** Where each finger is, across the plot. @type {Map<number, number>} */
  #fingers = new Map();
  #scene;
  #plot;

  /**
   * @param {Scene} scene
   * @param {Plot} plot
   * @param {HTMLElement} body holds the plot and the panes
   * @param {HTMLElement} ruler
   */
  constructor(scene, plot, body, ruler) {
    this.#scene = scene;
    this.#plot = plot;
    body.onpointerdown = (press) => {
      if (press.button !== 0 || !this.#isOnPlot(press)) return;
      if (press.shiftKey || this.selects) this.#select(press, true);
      else this.#pan(press);
    };
    body.onpointermove = (event) => {
      const hovers = !event.buttons && this.#isOnPlot(event);
      this.#hover(hovers ? plot.surface.locate(event) : undefined);
    };
    body.onpointerleave = () => this.#hover(undefined);
    body.ondblclick = (event) => {
      if (this.#isOnPlot(event)) this.#click(event, 'focus');
    };
    ruler.onpointerdown = (press) => this.#select(press, false);
    for (const element of [body, ruler]) {
      element.addEventListener('wheel', (event) => this.#wheel(event), { passive: false });
    }
  }

  /** @param {MouseEvent} event */
  #isOnPlot(event) {
    const { x } = this.#plot.surface.locate(event);
    const isOnPane = event.target instanceof Element && event.target.closest('.pane');
    return Boolean(isOnPane) && x >= 0 && x < this.#plot.surface.width;
  }

  /** @param {Scene['pointer']} point */
  #hover(point) {
    if (point === this.#scene.pointer) return;
    this.#scene.pointer = point;
    this.#scene.redraw();
  }

  /** A touchpad's pinch arrives as a wheel with Ctrl held. @param {WheelEvent} event */
  #wheel(event) {
    const { viewport } = this.#scene;
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    if (event.ctrlKey || event.metaKey) {
      const factor = Math.exp(clamp(-event.deltaY * unit, -35, 35) / 100);
      viewport.zoom(factor, Math.max(0, this.#plot.surface.locate(event).x));
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      viewport.pan((event.deltaX || event.deltaY) * unit);
    } else {
      return;
    }
    event.preventDefault();
  }

  /**
   * @param {MouseEvent} event
   * @param {'stay' | 'focus'} motion
   */
  #click(event, motion) {
    const block = this.#plot.hit(this.#plot.surface.locate(event))?.block;
    this.#scene.select(block?.blocks.id[block.index], motion);
  }

  /** One pointer pans, and two pinch. @param {PointerEvent} press */
  #pan(press) {
    const { viewport, panes } = this.#scene;
    const fingers = this.#fingers.set(press.pointerId, this.#plot.surface.locate(press).x);
    const scroller = panes.find(({ element }) => press.composedPath().includes(element))?.element;
    const grabbed = (scroller?.scrollTop ?? 0) + press.clientY;
    let moved = false;
    drag(
      press,
      (event) => {
        moved ||= hasMoved(press, event) || fingers.size > 1;
        if (!moved) return;
        const { x } = this.#plot.surface.locate(event);
        const last = fingers.get(press.pointerId) ?? x;
        const [, other] = [...fingers].find(([id]) => id !== press.pointerId) ?? [];
        fingers.set(press.pointerId, x);
        if (other === undefined) {
          viewport.pan(last - x);
          if (scroller) scroller.scrollTop = grabbed - event.clientY;
        } else {
          const apart = (/** @type {number} */ finger) => Math.max(20, Math.abs(finger - other));
          viewport.zoom(apart(x) / apart(last), other);
        }
      },
      (event) => {
        if (!moved && fingers.size === 1 && event.type === 'pointerup') this.#click(event, 'stay');
        fingers.delete(press.pointerId);
      },
    );
  }

  /**
   * @param {PointerEvent} press
   * @param {boolean} byTrack whether the area is cut to the tracks that the drag crosses
   */
  #select(press, byTrack) {
    const scene = this.#scene;
    /** @param {PointerEvent} event */
    const locate = (event) => {
      const { x, y } = this.#plot.surface.locate(event);
      const [pinned, main] = scene.panes;
      const row = y < main.top ? pinned.indexAt(y) : pinned.rows.length + main.indexAt(y);
      return { row, time: Math.round(scene.viewport.time(clamp(x, 0, scene.viewport.width))) };
    };
    const rows = scene.panes.flatMap((pane) => pane.rows);
    const from = locate(press);
    let moved = false;
    drag(
      press,
      (event) => {
        if (!(moved ||= hasMoved(press, event))) return;
        const to = locate(event);
        const tracks = rows
          .slice(Math.min(from.row, to.row), Math.max(from.row, to.row) + 1)
          .flatMap(({ track, members, open }) => track ?? (open ? [] : (members ?? [])))
          .slice(0, MOST_AREA_TRACKS)
          .map(({ id }) => id);
        const span = { start: Math.min(from.time, to.time), end: Math.max(from.time, to.time) };
        scene.selection.area = { ...span, tracks: byTrack && tracks.length ? tracks : undefined };
        scene.redraw();
      },
      (event) => {
        if (moved && scene.selection.area) scene.selectArea(scene.selection.area);
        else this.#click(event, 'stay');
      },
    );
  }
}

/** @type {(press: PointerEvent, event: PointerEvent) => boolean} */
const hasMoved = (press, event) =>
  Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) >= SLOP;
