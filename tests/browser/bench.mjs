// How quickly the page draws a large grid and a long log: WEFT_PROGRAM=build/weft node tests/browser/bench.mjs
import assert from 'node:assert/strict';
import {newPage, withSite} from './browser.mjs';
import {commitTitles, longLogWorkflow, wideHistory} from './project.mjs';

const TRIES = 5;
const FRAMES = 300;
const SCREEN = {viewport: {width: 1920, height: 1080}};

const row = (name, value) => console.log(`${name.padEnd(56)} ${value}`);
const quantile = (values, share) => [...values].sort((a, b) => a - b)[Math.floor(values.length * share)];

/** In the page: the time at which a frame with that element has been drawn. */
async function drawnAt(selector) {
  while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now();
}

/** In the page: the time from each frame to the next, while an element scrolls by a step in each. */
async function frameTimes({selector, step, frames}) {
  const box = document.querySelector(selector);
  const times = [];
  for (let last = await new Promise(requestAnimationFrame); times.length < frames;) {
    box.scrollBy(step);
    const now = await new Promise(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times;
}

/** In the page: how long the lines take to show, after the scroll bar has been dragged to a share of the log. */
async function jumpTime(share) {
  const log = document.querySelector('.log');
  const firstLine = () => log.querySelector('[data-line]').dataset.line;
  const before = firstLine(), start = performance.now();
  log.scrollTop = log.scrollHeight * share;
  while (firstLine() === before || log.querySelector('[aria-busy=true]')) await new Promise(requestAnimationFrame);
  return performance.now() - start;
}

await withSite(async (site, browser) => {
  /** Opens a view in new profiles, so with nothing cached, and returns the last of those pages. */
  async function open(name, path, selector) {
    const times = [];
    let page;
    while (times.length < TRIES) {
      await page?.context().close();
      page = await newPage(browser, site, SCREEN);
      await page.goto(path, {waitUntil: 'commit'});
      times.push(await page.evaluate(drawnAt, selector));
      assert.deepEqual(page.faults, []);
    }
    row(name, `${Math.round(quantile(times, 0.5))} ms (median of ${TRIES}; slowest ${Math.round(Math.max(...times))})`);
    return page;
  }

  async function scroll(name, page, selector, step) {
    const times = await page.evaluate(frameTimes, {selector, step, frames: FRAMES});
    row(name, `${quantile(times, 0.5).toFixed(1)} ms a frame (95th percentile ${quantile(times, 0.95).toFixed(1)})`);
  }

  await site.addRunner('bench', 'cpu', 1);
  const repository = await site.addRepository('o/r', 'Start', {});
  await repository.import(wideHistory(await repository.commitMany(commitTitles(100)), 5));
  const [job] = await site.finished(await site.submit(longLogWorkflow(600_000)));

  const grid = await open('page: load a grid of 100 commits x 500 jobs, unfolded', '/repos/o/r?commits=100&fold=none',
    '[aria-rowcount="101"][aria-colcount="501"] [role=gridcell]');
  await scroll('page: scroll that grid sideways, 30 px a frame', grid, '.grid', {left: 30});
  await grid.context().close();

  const log = await open('page: load a log of 1,000,000 lines at its failure', `/jobs/${job.id}`,
    '.line[aria-current=true][aria-busy=false]');
  await scroll('page: scroll that log, 5 lines a frame', log, '.log', {top: 100});
  const jumps = [];
  for (const share of [0.1, 0.9, 0.3, 0.8, 0.2, 0.7, 0.4]) jumps.push(await log.evaluate(jumpTime, share));
  row('page: jump to another part of that log', `${Math.round(quantile(jumps, 0.5))} ms (median of ${jumps.length})`);
});
