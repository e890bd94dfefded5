// Chromium, and pages that count anything untoward as a fault.
import assert from 'node:assert/strict';
import {existsSync} from 'node:fs';
import {basename, delimiter, join} from 'node:path';
import {test} from 'node:test';
import {setTimeout as pause} from 'node:timers/promises';
import {chromium} from 'playwright-core';
import {Site} from './site.mjs';

const PATIENCE_MS = 20_000;

export const PHONE = {viewport: {width: 390, height: 800}, hasTouch: true, isMobile: true};

/** Markup that would leave a trace if any of it were live: an element, a request, or a violation of the policy. */
export const HOSTILE = '<img src=x onerror=alert(1)><b id=live>bold</b>';

export function launch() {
  const executablePath = process.env.PATH.split(delimiter).map((folder) => join(folder, 'chromium')).find(existsSync);
  if (!executablePath) throw new Error('there is no chromium on PATH');
  return chromium.launch({executablePath, args: ['--disable-background-networking']});
}

/** A page in a profile of its own. `page.faults` collects what must never happen. */
export async function newPage(browser, site, {signedIn = true, ...options} = {}) {
  const context = await browser.newContext({baseURL: site.url, viewport: {width: 1280, height: 800}, ...options});
  context.setDefaultTimeout(PATIENCE_MS);
  // WEFT_ASSETS names a folder that build.mjs wrote, to try a change to the page without building the program.
  if (process.env.WEFT_ASSETS) {
    await context.route('**/assets/*', (route) =>
      route.fulfill({path: join(process.env.WEFT_ASSETS, basename(new URL(route.request().url()).pathname))}));
  }
  if (signedIn) {
    const headers = {'Authorization': `Bearer ${site.token}`, 'Weft-Page': '1'};
    assert.ok((await context.request.post('/api/v1/session', {headers})).ok());
  }
  const page = await context.newPage();
  page.faults = [];
  await page.addInitScript(() => document.addEventListener('securitypolicyviolation', (event) =>
    reportError(new Error(`${event.violatedDirective} was violated by ${event.blockedURI}`))));
  page.on('pageerror', (error) => page.faults.push(error.stack));
  page.on('dialog', (dialog) => page.faults.push(`a script opened a dialog: ${dialog.message()}`));
  page.on('request', (request) => {
    if (new URL(request.url()).hostname !== '127.0.0.1') page.faults.push(`it asked for ${request.url()}`);
  });
  return page;
}

/** Calls `work` with a new site and a browser, and then stops both. */
export async function withSite(work) {
  const site = await Site.start();
  let browser;
  try {
    browser = await launch();
    await work(site, browser);
  } finally {
    await browser?.close();
    await site.stop();
  }
}

/**
 * Gives a file's tests one site, which `prepare` fills. The result declares a test, whose body gets a page and the
 * site. They run in order, as subtests: Node 18 would call a file's `after` only once its daemon had stopped.
 */
export function suite(title, prepare) {
  const declared = [];
  test(title, (parent) => withSite(async (site, browser) => {
    await prepare(site);
    for (const {name, body, options} of declared) {
      await parent.test(name, async () => {
        const page = await newPage(browser, site, options);
        try {
          await body(page, site);
          assert.equal(await page.locator('#live, img[src=x]').count(), 0);
        } finally {
          await page.context().close();
          assert.deepEqual(page.faults, []);
        }
      });
    }
  }));
  return (name, body, options) => declared.push({name, body, options});
}

/** Repeats a check until it stops throwing. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await pause(25)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export const see = (scope, text) => scope.getByText(text).first().waitFor();

export const hasCount = (locator, count) => eventually(async () => assert.equal(await locator.count(), count));

export const hasTexts = (locator, texts) => eventually(async () =>
  assert.deepEqual((await locator.allTextContents()).map((text) => text.trim()), texts));

export const rowsOf = (page, table) => page.getByRole('table', {name: table, exact: true}).locator('tbody tr');

export const paramOf = (page, name) => new URL(page.url()).searchParams.get(name);

/** Nothing may make the whole page scroll sideways. */
export async function assertFits(page) {
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth) <= page.viewportSize().width, page.url());
}
