/** Runs one task at a time: starting the next aborts the last. */
export class Latest {
  #running = new AbortController();

  /** @param {AbortSignal} [life] aborts the running task too */
  constructor(life) {
    life?.addEventListener('abort', () => this.abort());
  }

  abort() {
    this.#running.abort();
  }

  /**
   * @template T
   * @param {(signal: AbortSignal) => Promise<T>} task
   * @param {(result: T) => void} done not called for a stale task
   * @param {(error: Error) => void} failed not called for a stale task
   */
  async run(task, done, failed) {
    this.abort();
    const { signal } = (this.#running = new AbortController());
    try {
      const result = await task(signal);
      if (!signal.aborted) done(result);
    } catch (error) {
      if (!signal.aborted) failed(/** @type {Error} */ (error));
    }
  }
}

/** @param {number} milliseconds */
export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * A function that acts once its calls have paused.
 * @param {() => void} action
 * @param {number} [milliseconds]
 */
export function debounced(action, milliseconds = 200) {
  let timer = 0;
  const cancel = () => {
    clearTimeout(timer);
    timer = 0;
  };
  const flush = () => {
    if (!timer) return;
    cancel();
    action();
  };
  const call = () => {
    cancel();
    timer = setTimeout(flush, milliseconds);
  };
  return Object.assign(call, { cancel, flush });
}
