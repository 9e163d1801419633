// Draws what lies over the events: outlines, flow arrows and the selected area.
import { clamp } from '../lib/numbers.js';

/** @import { Span } from '../api/types.js' */
/** @import { Area } from '../lib/places.js' */
/** @import { Pane } from './pane.js' */
/** @import { Frame } from './plot.js' */

/** @typedef {{ x: number, y: number }} Point */

/** A canvas draws badly far outside itself. */
const FAR = 20000;

/**
 * @param {Frame} frame
 * @param {Span} span
 * @param {{ y: number, height: number }} lane
 * @param {number} weight
 */
export function paintOutline(
  { surface, viewport, palette },
  { start, end },
  { y, height },
  weight,
) {
  const left = surface.snap(clamp(viewport.x(start), -9, FAR));
  const right = Math.max(left + 2, surface.snap(clamp(viewport.x(end), -9, FAR)));
  const { context } = surface;
  context.strokeStyle = palette.text;
  context.lineWidth = weight;
  context.strokeRect(
    left + weight / 2 - 1,
    y + weight / 2 - 1,
    right - left - weight + 2,
    height - weight + 1,
  );
}

/**
 * @param {Frame} frame
 * @param {Point} from
 * @param {Point[]} targets
 */
export function paintArrows({ surface: { context }, palette }, from, targets) {
  context.strokeStyle = context.fillStyle = palette.text;
  context.lineWidth = targets.length > 8 ? 0.75 : 1.25;
  context.globalAlpha = targets.length > 8 ? 0.5 : 0.85;
  for (const to of targets) {
    const [left, right] = [from.x, to.x].map((x) => clamp(x, -FAR, FAR));
    const bend = clamp(Math.abs(right - left) / 2, 24, 160);
    context.beginPath();
    context.moveTo(left, from.y);
    context.bezierCurveTo(left + bend, from.y, right - 6 - bend, to.y, right - 6, to.y);
    context.stroke();
    context.beginPath();
    context.moveTo(right, to.y);
    context.lineTo(right - 7, to.y - 3.5);
    context.lineTo(right - 7, to.y + 3.5);
    context.fill();
  }
  context.globalAlpha = 1;
}

/**
 * @param {Frame} frame
 * @param {Area} area
 * @param {Pane} pane
 */
export function paintArea({ surface, viewport, palette }, { start, end, tracks }, pane) {
  const [left, right] = [start, end].map((time) => clamp(viewport.x(time), -9, FAR));
  for (const { row, y } of pane.placed) {
    if (tracks?.includes(row.key)) surface.box(palette.wash, left, y, right - left, row.height);
  }
  if (!tracks) surface.box(palette.wash, left, pane.top, right - left, pane.height);
  for (const x of [left, right]) surface.box(palette.accent, x, pane.top, 1, pane.height);
}
