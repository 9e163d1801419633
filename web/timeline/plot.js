// The canvas behind the panes: draws a frame, and tells what lies at a point.
import { isCounter } from '../api/trace.js';
import { nearestBlock } from './blocks.js';
import { CounterPainter } from './paint-counter.js';
import { LanePainter } from './paint-lanes.js';
import { paintArea, paintArrows, paintOutline } from './paint-selection.js';
import { ticks } from './ruler.js';
import { Surface } from './surface.js';
import { laneAt, laneOffset } from './tree.js';

/** @import { TraceEvent, Track } from '../api/types.js' */
/** @import { Blocks } from './blocks.js' */
/** @import { Lane } from './paint-lanes.js' */
/** @import { Point } from './paint-selection.js' */
/** @import { Palette } from './palette.js' */
/** @import { Pane, Placed } from './pane.js' */
/** @import { Scene } from './scene.js' */
/** @import { Viewport } from './viewport.js' */

/** @typedef {{ surface: Surface, viewport: Viewport, palette: Palette, query: string }} Frame */

/**
 * @typedef {object} Hit
 * @property {Track} track
 * @property {number} time
 * @property {number} y of the lane
 * @property {number} height
 * @property {{ blocks: Blocks, index: number }} [block]
 */

/** How many pixels the pointer may be off a narrow event. */
const REACH = 4;

export class Plot {
  surface = new Surface();
  #lanes = new LanePainter();
  #counters = new CounterPainter();
  #scene;

  /** @param {Scene} scene */
  constructor(scene) {
    this.#scene = scene;
  }

  /** @param {Palette} palette */
  draw(palette) {
    const { viewport, panes, query, selection, pointer } = this.#scene;
    const { surface } = this;
    const context = surface.begin(palette.font);
    const frame = { surface, viewport, palette, query };
    for (const pane of panes) {
      context.save();
      context.beginPath();
      context.rect(0, pane.top, surface.width, pane.height);
      context.clip();
      this.#drawBackground(frame, pane);
      this.#drawTracks(frame, pane);
      if (selection.area) paintArea(frame, selection.area, pane);
      this.#drawOutlines(frame, pane);
      context.restore();
    }
    this.#drawFlow(frame);

    const hit = pointer && this.hit(pointer);
    if (hit?.block) {
      const { blocks, index } = hit.block;
      paintOutline(frame, { start: blocks.from[index], end: blocks.to[index] }, hit, 1);
    }
    return hit;
  }

  /**
   * @param {Point} point
   * @returns {Hit | undefined}
   */
  hit({ x, y }) {
    const { viewport, panes, loader } = this.#scene;
    const pane = panes.find(({ top, height }) => y >= top && y < top + height);
    const placed = pane?.placed.find((each) => y >= each.y && y < each.y + each.row.height);
    const track = placed?.row.track;
    if (!track || x < 0) return undefined;
    const lane = laneAt(placed.row, y - placed.y);
    const hit = { track, time: viewport.time(x), ...laneBox(placed, lane) };
    const blocks = loader.blocks(track.id, lane);
    if (!blocks) return hit;
    const index = nearestBlock(blocks, hit.time, (REACH * viewport.length) / viewport.width);
    return index < 0 ? hit : { ...hit, block: { blocks, index } };
  }

  /**
   * @param {Frame} frame
   * @param {Pane} pane
   */
  #drawBackground({ surface, viewport, palette }, pane) {
    for (const time of ticks(viewport).times) {
      surface.box(palette.grid, viewport.x(time), pane.top, 1, pane.height);
    }
    for (const { row, y } of pane.placed) {
      if (row.members) surface.box(palette.band, 0, y, surface.width, row.height);
      surface.box(palette.grid, 0, y + row.height - 1, surface.width, 1);
      if (!row.members || row.open) continue;
      // A closed group shows when it was active.
      const start = row.members.reduce((time, track) => Math.min(time, track.start), Infinity);
      const end = row.members.reduce((time, track) => Math.max(time, track.end), 0);
      if (end < viewport.start || start > viewport.end) continue;
      const left = Math.max(0, viewport.x(start));
      const right = Math.min(surface.width, viewport.x(end));
      surface.box(palette.line, left, y + row.height / 2 - 2, right - left, 4);
    }
  }

  /**
   * @param {Frame} frame
   * @param {Pane} pane
   */
  #drawTracks(frame, pane) {
    const { loader, trace } = this.#scene;
    /** @type {Lane[]} */
    const lanes = [];
    for (const placed of pane.placed) {
      const { track } = placed.row;
      if (!track) continue;
      const until = trace.endOfMachine.get(track.machine) ?? Infinity;
      if (isCounter(track)) this.#counters.paint(frame, placed, loader.counter(track.id), until);
      for (let lane = placed.firstLane; lane <= placed.lastLane; lane++) {
        const blocks = loader.blocks(track.id, lane);
        if (blocks) lanes.push({ blocks, ...laneBox(placed, lane) });
      }
    }
    this.#lanes.paint(frame, lanes);
  }

  /**
   * @param {Frame} frame
   * @param {Pane} pane
   */
  #drawOutlines(frame, pane) {
    const { event } = this.#scene.selection;
    const lane = event && locate(pane, event);
    if (event && lane) paintOutline(frame, event, lane, 2);
  }

  /** @param {Frame} frame */
  #drawFlow(frame) {
    const {
      selection: { flow },
      panes,
      viewport,
    } = this.#scene;
    /** @type {(event: TraceEvent, time: number) => Point[]} */
    const points = (event, time) =>
      panes.flatMap((pane) => {
        const lane = locate(pane, event);
        if (!lane) return [];
        // An arrow to a row that has scrolled under the pinned ones must not seem to point at them.
        const top = pane.top ? pane.top : -Infinity;
        return [{ x: viewport.x(time), y: Math.max(top, lane.y + lane.height / 2) }];
      });
    if (!flow) return;
    const { source, targets } = flow;
    const leaves = targets.reduce((time, { start }) => Math.min(time, start), source.end);
    const [from] = points(source, Math.max(source.start, leaves));
    if (from)
      paintArrows(
        frame,
        from,
        targets.flatMap((event) => points(event, event.start)),
      );
  }
}

/**
 * @param {Placed} placed
 * @param {number} lane
 */
function laneBox({ row, y }, lane) {
  return { y: y + laneOffset(row, lane), height: row.laneHeight };
}

/**
 * GPU work is on its queue, or else on its stream.
 * @param {Pane} pane
 * @param {TraceEvent} event
 */
function locate(pane, { track, lane, stream_track, stream_lane }) {
  return pane.locate(track ?? '', lane) ?? pane.locate(stream_track ?? '', stream_lane ?? 0);
}
