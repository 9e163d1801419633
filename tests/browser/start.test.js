// The start page and access, under a base path.
import assert from 'node:assert/strict';
import { READ_TOKEN, WRITE_TOKEN } from './support/server.js';
import { suite } from './support/suite.js';
import { empty, job } from './support/traces.js';
import { eventually, shows } from './support/viewer.js';

const choose = (page, name, text) =>
  page
    .locator('input[type=file]')
    .setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });

async function drop(page, name, text) {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      return transfer;
    },
    [name, text],
  );
  await page.dispatchEvent('main', 'drop', { dataTransfer });
}

suite('start page', { basePath: '/tools/hub' }, (test) => {
  test('an empty server says what to do, and takes a dropped file', async ({ viewer, page }) => {
    await viewer.open();
    await page.getByText('No traces yet').waitFor();
    await drop(page, 'my job.ndjson', job());
    await shows(viewer.rows('Traces'), /my_job\.ndjson\s+Ready\s+[\d.]+ KiB/);
    await viewer.rows('Traces').getByRole('link', { name: 'my_job.ndjson' }).click();
    await viewer.head('compute').waitFor();
    await page.goBack();
    await shows(viewer.rows('Traces'), /my_job/);
  });

  test('an upload takes a schema, and replaces only when asked', async ({
    viewer,
    page,
    server,
  }) => {
    await server.upload('taken', job());
    await viewer.open();
    await page.getByRole('combobox', { name: 'Schema' }).selectOption('4.0.0');
    await choose(page, 'taken', job());
    await viewer.button('Replace it').waitFor();
    assert.equal((await server.api('traces/taken')).schema_version, '3.0.0');
    await viewer.button('Replace it').click();
    await page.getByText('Stored').waitFor();
    assert.equal((await server.api('traces/taken')).schema_version, '4.0.0');
  });

  test('a bad upload is explained', async ({ viewer, page }) => {
    await viewer.open();
    await choose(page, 'bad', `${empty()}\n{"type":"nonsense"}`);
    await shows(page.getByRole('alert'), /nonsense/);
  });

  test('traces are filtered and deleted', async ({ viewer, page, server }) => {
    await server.upload('doomed', empty());
    await server.upload('spared', empty());
    await viewer.open();
    await page.getByLabel('Filter traces').fill('DOOM');
    await eventually(async () => assert.equal(await viewer.rows('Traces').count(), 1));
    await viewer.button('Delete doomed').click();
    await viewer.button('Delete').click();
    await page.getByText('No trace matches').waitFor();
    await assert.rejects(server.api('traces/doomed'), /404/);
    await server.api('traces/spared');
  });

  test('ticked traces open as one run', async ({ viewer, page, server }) => {
    for (const gpu of [0, 1]) await server.upload(`rank-${gpu}`, job({ pid: 100 + gpu, gpu }));
    await viewer.open();
    await page.getByLabel('Filter traces').fill('rank');
    await viewer.rows('Traces').first().waitFor();
    await page.getByLabel('Select all').check();
    await viewer.button('Open as one run').click();
    await viewer.button('Open').click();
    for (const gpu of ['GPU 0', 'GPU 1']) await viewer.head(gpu).waitFor();
    assert.deepEqual((await server.api('traces/rank-run')).members, ['rank-0', 'rank-1']);
    await viewer.button('SQL').click();
    await page.getByText('A run has no database').waitFor();
  });

  test('missing and empty traces are put in words', async ({ viewer, page, server }) => {
    await viewer.open({ trace: 'nowhere' });
    await shows(page.getByRole('alert'), /nowhere/);
    await server.upload('nowhere', empty());
    await viewer.button('Retry').click();
    await page.getByText('no events to draw').waitFor();
  });

  test('the token leaves the address, and is remembered', async ({ viewer, page }) => {
    await viewer.open();
    await page.getByRole('heading', { name: 'Traces' }).waitFor();
    assert.equal(await page.evaluate(() => location.href), viewer.url);
    await page.reload();
    await page.getByRole('heading', { name: 'Traces' }).waitFor();
  });

  test(
    'a missing token is asked for until it is right',
    async ({ viewer, page, server }) => {
      await server.upload('private', job());
      await viewer.open({ trace: 'private' });
      const field = page.getByRole('dialog').getByLabel('Token');
      await field.fill('wrong');
      await field.press('Enter');
      await shows(page.getByRole('alert'), /did not accept/);
      await field.fill(`${viewer.url}#token=${WRITE_TOKEN}`);
      await field.press('Enter');
      await viewer.head('compute').waitFor();
    },
    { token: null },
  );

  test(
    'a read token is offered nothing that it cannot do',
    async ({ viewer, page, server }) => {
      await server.upload('readable', empty());
      await viewer.open();
      await page.getByRole('link', { name: 'readable' }).waitFor();
      assert.equal(
        await page.getByRole('button', { name: /Delete|Choose files|one run/ }).count(),
        0,
      );
      await drop(page, 'unwelcome', empty());
      await shows(page.getByRole('alert'), /needs a write token/);
    },
    { token: READ_TOKEN },
  );
});
