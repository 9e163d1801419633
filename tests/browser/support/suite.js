// A server and a browser for the tests of one file.
import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { launchBrowser } from './browser.js';
import { startServer, WRITE_TOKEN } from './server.js';
import { PATIENCE, Viewer } from './viewer.js';

/**
 * `define` gets a `test` function, whose bodies get { viewer, page, server }. A test also fails
 * if its page throws, breaks the Content-Security-Policy, opens an alert or leaves the server.
 */
export function suite(name, { traces = {}, files, basePath }, define) {
  let server;
  let browser;

  /** Tests share a tab unless they need a special screen: a new one costs more than most tests. */
  let tab;
  const faults = [];

  async function openTab(screen) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...screen });
    page.setDefaultTimeout(PATIENCE);
    page.on('pageerror', (error) => faults.push(error.stack));
    page.on('dialog', (dialog) => faults.push(`alert: ${dialog.message()}`) && dialog.dismiss());
    page.on('console', (line) => /Content.Security/.test(line.text()) && faults.push(line.text()));
    page.on(
      'request',
      (request) => request.url().startsWith(server.url) || faults.push(request.url()),
    );
    return page;
  }

  async function forget(page) {
    await page.unrouteAll();
    await page.goto(`${server.url}healthz`);
    await page.evaluate(() => localStorage.clear());
  }

  async function run(body, { token = WRITE_TOKEN, screen } = {}) {
    const page = screen ? await openTab(screen) : (tab ??= await openTab());
    try {
      await body({ viewer: new Viewer(page, server.url, token), page, server });
    } finally {
      await (screen ? page.close() : forget(page));
      assert.deepEqual(faults.splice(0), []);
    }
  }

  describe(name, () => {
    before(async () => {
      server = await startServer({ files, basePath });
      browser = await launchBrowser();
      for (const [id, records] of Object.entries(traces)) await server.upload(id, records);
    });
    after(async () => {
      await browser?.close();
      await server?.stop();
    });
    define((title, body, options) => it(title, () => run(body, options)));
  });
}
