// The keyboard. W, A, S and D go by their place, so that they work in any layout.
import { isReserved } from '../lib/dom.js';
import { toastError } from '../ui/toast.js';

/** @import { List, TraceEvent } from '../api/types.js' */
/** @import { Scene } from './scene.js' */

/** While a key is held: the zoom factor and the pixels of each second. */
const ZOOM_SPEED = 16;
const PAN_SPEED = 1100;
/** A tap counts as this many seconds. */
const TAP = 0.06;
const SCROLL = 54;

/** @type {Record<string, (scene: Scene, seconds: number) => void>} */
const MOVES = {
  KeyW: ({ viewport, pointer }, seconds) => viewport.zoom(ZOOM_SPEED ** seconds, pointer?.x),
  KeyS: ({ viewport, pointer }, seconds) => viewport.zoom(ZOOM_SPEED ** -seconds, pointer?.x),
  KeyA: ({ viewport }, seconds) => viewport.pan(-PAN_SPEED * seconds),
  KeyD: ({ viewport }, seconds) => viewport.pan(PAN_SPEED * seconds),
};

/**
 * @param {Scene} scene
 * @param {HTMLElement} view keys count only while it is shown
 * @param {() => void} search
 * @param {AbortSignal} signal
 */
export function listenToKeys(scene, view, search, signal) {
  /** @type {Record<string, () => unknown>} */
  const commands = {
    f: () => scene.focusSelection(),
    0: () => scene.viewport.showAll(),
    '[': () => followFlow(scene, -1),
    ']': () => followFlow(scene, 1),
    '/': search,
    arrowleft: () => stepInLane(scene, -1).catch(toastError),
    arrowright: () => stepInLane(scene, 1).catch(toastError),
    arrowup: () => scene.panes[1].element.scrollBy(0, -SCROLL),
    arrowdown: () => scene.panes[1].element.scrollBy(0, SCROLL),
    escape: () => scene.select(undefined, 'stay'),
  };
  /** When each held key last had its effect. @type {Map<string, number>} */
  const held = new Map();
  /** @param {string} code */
  const hold = (code) => {
    const [last, now] = [held.get(code), performance.now()];
    if (last === undefined) return;
    MOVES[code](scene, Math.min(0.1, (now - last) / 1000));
    held.set(code, now);
    requestAnimationFrame(() => hold(code));
  };

  addEventListener(
    'keydown',
    (key) => {
      if (view.inert || isReserved(key)) return;
      const isInDrawer = key.target instanceof Element && key.target.closest('.drawer');
      if (key.key.startsWith('Arrow') && (key.altKey || isInDrawer)) return;
      const command = commands[key.key.toLowerCase()];
      if (command) {
        key.preventDefault();
        command();
      } else if (MOVES[key.code] && !held.has(key.code)) {
        held.set(key.code, performance.now() - TAP * 1000);
        hold(key.code);
      }
    },
    { signal },
  );
  addEventListener('keyup', (key) => held.delete(key.code), { signal });
  addEventListener('blur', () => held.clear(), { signal });
  signal.addEventListener('abort', () => held.clear());
}

/**
 * @param {Scene} scene
 * @param {1 | -1} direction
 */
function followFlow(scene, direction) {
  const { id, flow } = scene.selection;
  const at = flow?.chain.findIndex((event) => event.id === id) ?? -1;
  const next = at >= 0 && flow?.chain[at + direction];
  if (next) scene.select(next.id, 'reveal');
}

/**
 * Selects the next block in the selected event's lane; with none, the first event on screen.
 * @param {Scene} scene
 * @param {1 | -1} direction
 */
async function stepInLane(scene, direction) {
  const {
    selection: { event },
    viewport,
    tree,
    loader,
    panes,
    trace,
  } = scene;
  if (event?.track) {
    const blocks =
      tree.byStream && event.stream_track
        ? loader.blocks(event.stream_track, event.stream_lane ?? 0)
        : loader.blocks(event.track, event.lane);
    const next =
      direction > 0
        ? blocks?.start.findIndex((start) => start > event.start)
        : blocks?.start.findLastIndex((start) => start < event.start);
    const id = blocks?.id[next ?? -1];
    if (id) scene.select(id, 'reveal');
    return;
  }
  const tracks = panes.flatMap(({ placed }) => placed.flatMap(({ row }) => row.track?.id ?? []));
  const span = { start: Math.floor(viewport.start), end: Math.ceil(viewport.end) };
  /** @type {List<TraceEvent>} */
  const { items } = await trace.get('events', { ...span, track: tracks.join(), limit: 1 });
  if (items.length) scene.select(items[0].id, 'stay');
}
