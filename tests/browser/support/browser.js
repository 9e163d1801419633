import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** Starts the browser that TRACEHUB_CHROMIUM names, or else the one on PATH. */
export function launchBrowser() {
  const folders = process.env.PATH.split(delimiter);
  const candidates = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  const executablePath = process.env.TRACEHUB_CHROMIUM ?? candidates.find(existsSync);
  if (!executablePath) throw new Error('Install chromium, or set TRACEHUB_CHROMIUM to its path.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}
