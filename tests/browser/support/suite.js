// A server and a browser for the tests of one file, and a fresh page for each test.
import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { launchBrowser } from './browser.js';
import { startServer, WRITE_TOKEN } from './server.js';
import { PATIENCE, Viewer } from './viewer.js';

/**
 * `define` gets a `test` function, whose bodies get { viewer, page, server }. A test also fails
 * if its page throws, breaks the Content-Security-Policy, opens an alert or leaves the server.
 */
export function suite(name, { traces = {}, basePath }, define) {
  let server;
  let browser;

  async function run(body, { token = WRITE_TOKEN, ...options } = {}) {
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
    const page = await context.newPage();
    const faults = [];
    page.setDefaultTimeout(PATIENCE);
    page.on('pageerror', (error) => faults.push(error.stack));
    page.on('dialog', (dialog) => faults.push(`alert: ${dialog.message()}`) && dialog.dismiss());
    page.on('console', (line) => /Content.Security/.test(line.text()) && faults.push(line.text()));
    page.on('request', (request) => request.url().startsWith(server.url) || faults.push(request.url()));
    try {
      await body({ viewer: new Viewer(page, server.url, token), page, server });
    } finally {
      await context.close();
      assert.deepEqual(faults, []);
    }
  }

  describe(name, () => {
    before(async () => {
      server = await startServer({ basePath });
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
