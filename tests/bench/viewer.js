// Measures the viewer on a small and a large trace, and prints one JSON object.
//
//     node tests/bench/viewer.js SMALL.db LARGE.db
//
// The program is $TRACEHUB_PROGRAM, or build/tracehub.
import { basename } from 'node:path';
import { launchBrowser } from '../browser/support/browser.js';
import { startServer, WRITE_TOKEN } from '../browser/support/server.js';
import { Viewer } from '../browser/support/viewer.js';

/** The shares of the trace that are looked at, in the top rows and in the middle ones. */
const ZOOMS = [1, 0.1, 0.01, 0.001, 0.0001];
const FRAMES = 30;
const MEBIBYTE = 2 ** 20;

const round = (value) => Number(value.toFixed(2));
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

/** Runs in the page. Pans to and fro, a step each frame. Reading a pixel forces the drawing. */
async function pan(frames) {
  const tracks = document.querySelector('.tracks');
  const context = tracks.querySelector('canvas').getContext('2d');
  for (let i = 0; i < frames; i++) {
    tracks.dispatchEvent(new WheelEvent('wheel', { deltaX: i % 2 ? 7 : -7 }));
    await new Promise((done) =>
      requestAnimationFrame(() => done(context.getImageData(0, 0, 1, 1))),
    );
  }
}

/** Milliseconds of the page's own CPU time for a frame, so that other load matters little. */
async function timeFrame(page, devtools) {
  const scriptSeconds = async () => {
    const { metrics } = await devtools.send('Performance.getMetrics');
    return metrics.find(({ name }) => name === 'ScriptDuration').value;
  };
  const before = await scriptSeconds();
  await page.evaluate(pan, FRAMES);
  return (1000 * ((await scriptSeconds()) - before)) / FRAMES;
}

/** Runs in the page. */
function tracksOnScreen() {
  const pane = document.querySelector('.tracks').getBoundingClientRect();
  const heads = [...document.querySelectorAll('.head.track')].filter((head) => {
    const { top, bottom } = head.getBoundingClientRect();
    return bottom > pane.top && top < pane.bottom;
  });
  return heads.map((head) => head.dataset.key);
}

async function measure(browser, server, trace) {
  const { duration, counts } = await server.api(`traces/${trace}`);
  const tracks = await server.api(`traces/${trace}/tracks?limit=100000`);
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const devtools = await page.context().newCDPSession(page);
  const viewer = new Viewer(page, server.url, WRITE_TOKEN);
  await viewer.openTimeline({ trace });
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  await page.evaluate(pan, FRAMES); // warms up the compiler

  // The density strip has made its one request by now; all that follow are the plot's.
  const queries = [];
  page.on('request', (request) => {
    const { pathname, searchParams } = new URL(request.url());
    if (pathname.endsWith('/timeline')) queries.push(searchParams);
  });
  const frames = {};
  let heap = 0;
  const seen = new Set();
  for (const [rows, position] of [
    ['top', 0],
    ['middle', 0.5],
  ]) {
    const scroll = (pane, share) => (pane.scrollTop = pane.scrollHeight * share);
    await page.getByRole('group', { name: 'Tracks', exact: true }).evaluate(scroll, position);
    for (const share of ZOOMS) {
      const start = Math.round(duration * (1 - share) * 0.4);
      await viewer.openTimeline({ trace, start, end: start + Math.round(duration * share) });
      frames[`${rows} ${share}`] = round(await timeFrame(page, devtools));
      const { usedSize, backingStorageSize = 0 } = await devtools.send('Runtime.getHeapUsage');
      heap = Math.max(heap, usedSize + backingStorageSize);
    }
    for (const id of await page.evaluate(tracksOnScreen)) seen.add(id);
  }

  const fetched = new Set(queries.flatMap((query) => query.get('track').split(',')));
  await page.close();
  return {
    events: Object.values(counts).reduce((sum, count) => sum + count),
    frame_ms: round(mean(Object.values(frames))),
    frame_ms_by_rows_and_zoom: frames,
    peak_heap_mib: round(heap / MEBIBYTE),
    tracks: tracks.total,
    tracks_seen: seen.size,
    tracks_fetched: fetched.size,
    tracks_fetched_off_screen: [...fetched].filter((id) => !seen.has(id)).length,
    lanes_fetched: [...new Set(queries.map((query) => query.get('lanes')))],
    requests: queries.length,
  };
}

const paths = process.argv.slice(2);
if (paths.length !== 2) {
  console.error('usage: node tests/bench/viewer.js SMALL.db LARGE.db');
  process.exit(2);
}
const server = await startServer({ paths });
let browser;
try {
  browser = await launchBrowser();
  const small = await measure(browser, server, basename(paths[0]));
  const large = await measure(browser, server, basename(paths[1]));
  console.log(
    JSON.stringify({ frame_ratio: round(large.frame_ms / small.frame_ms), small, large }),
  );
} finally {
  await browser?.close();
  await server.stop();
}
