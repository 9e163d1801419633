import { sleep } from '../lib/async.js';
import { ApiError, apiUrl, getAll, request, tracePath } from './client.js';

/** @import { EventDetails, Parameters, TraceInfo, Track } from './types.js' */

/** An open trace: what is known of it up front, and the routes below it. */
export class Trace {
  /** Called when a reply shows that the id now names another trace. */
  onReplaced = () => {};

  /**
   * @param {TraceInfo} info
   * @param {Track[]} tracks
   */
  constructor(info, tracks) {
    this.id = info.id;
    this.info = info;
    this.tracks = tracks;
    this.trackById = new Map(tracks.map((track) => [track.id, track]));
    /** A run has a node for each recording, even where they share a machine. */
    this.machineOfNode = new Map(tracks.map(({ node, machine }) => [node, machine]));
    /** When each machine's last event ends. @type {Map<string | null, number>} */
    this.endOfMachine = new Map();
    for (const { machine, end } of tracks) {
      this.endOfMachine.set(machine, Math.max(end, this.endOfMachine.get(machine) ?? 0));
    }
  }

  /**
   * Waits until the trace is indexed.
   * @param {string} id
   * @param {(share: number | null) => void} onProgress
   * @param {AbortSignal} signal
   */
  static async open(id, onProgress, signal) {
    const path = tracePath(id);
    for (;;) {
      const reply = await request(apiUrl(path), { headers: { Prefer: 'respond-async' }, signal });
      const body = await reply.json();
      if (reply.status !== 202) return new Trace(body, await getAll(`${path}/tracks`, {}, signal));
      onProgress(body.progress);
      await sleep(200);
    }
  }

  /** @param {string} route */
  path(route) {
    return `${tracePath(this.id)}/${route}`;
  }

  /**
   * @param {string} route
   * @param {Parameters} [parameters]
   * @param {AbortSignal} [signal]
   * @returns {Promise<any>}
   */
  async get(route, parameters, signal) {
    try {
      return this.#checked(await request(apiUrl(this.path(route), parameters), { signal })).json();
    } catch (error) {
      // What was refused may be an id in the trace as it was.
      if (error instanceof ApiError && error.status < 500) await this.checkRevision();
      throw error;
    }
  }

  /** Asks the server, and calls `onReplaced` if need be. */
  async checkRevision() {
    await request(apiUrl(tracePath(this.id))).then(
      (reply) => this.#checked(reply),
      () => {}, // the next request will tell the user
    );
  }

  /** A reply's ETag holds the revision that it is of. @param {Response} reply */
  #checked(reply) {
    if (reply.headers.get('ETag')?.includes(this.info.revision) === false) this.onReplaced();
    return reply;
  }

  /**
   * @param {string} id
   * @param {AbortSignal} [signal]
   * @returns {Promise<EventDetails>}
   */
  event(id, signal) {
    return this.get(`events/${encodeURIComponent(id)}`, {}, signal);
  }

  /**
   * The ids of a GPU's queues and copy tracks.
   * @param {string | null} node
   * @param {number} gpu
   */
  workTracks(node, gpu) {
    const machine = this.machineOfNode.get(node);
    const own = this.tracks.filter((track) => track.gpu === gpu && track.machine === machine);
    return own.filter(isGpuWork).map(({ id }) => id);
  }

  /** "GPU 0 · Queue 1". @param {string | null} id */
  trackLabel(id) {
    const track = this.trackById.get(id ?? '');
    return [track?.parent_name, track?.name].filter(Boolean).join(' · ');
  }
}

/** Whether a track holds values rather than events. @param {Track} track */
export const isCounter = (track) => track.kind === 'counter' || track.kind === 'memory';

/** Whether a track is one of those that streams stand in for. @param {Track} track */
export const isGpuWork = (track) => track.kind === 'queue' || track.kind === 'memory_copy';
