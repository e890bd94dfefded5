// How quickly the page draws a large grid, a long log, and each view of a usual and of a large site:
// WEFT_PROGRAM=build/weft node tests/browser/bench.mjs
import assert from 'node:assert/strict';
import {eventually, newPage, withSite} from './browser.mjs';
import {
  AXES, BENCHMARK_WORKFLOW, benchmarkResults, commitTitles, dice, longLogWorkflow, matrixHistory, matrixWorkflow,
  wideHistory,
} from './project.mjs';

const TRIES = 5;
const FRAMES = 300;
const SCREEN = {viewport: {width: 1920, height: 1080}};
const FAILURE_LINE = '.line[aria-current=true][aria-busy=false]';

const row = (name, value) => console.log(`${name.padEnd(56)} ${value}`);
const quantile = (values, share) => [...values].sort((a, b) => a - b)[Math.floor(values.length * share)];

/** In the page: the time at which a frame with that element has been drawn. */
async function drawnAt(selector) {
  while (!document.querySelector(selector)) {
    if (performance.now() > 60_000) throw new Error(`${location.pathname} never showed ${selector}`);
    await new Promise(requestAnimationFrame);
  }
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

/** Opens a view in new profiles, so with nothing cached, and returns the last of those pages. */
async function open(site, browser, name, path, selector) {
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

async function largeGridAndLog(site, browser) {
  await site.addRunner('bench', 'cpu', 1);
  const repository = await site.addRepository('o/r', 'Start', {});
  await repository.import(wideHistory(await repository.commitMany(commitTitles(100)), 5));
  const [job] = await site.finished(await site.submit(longLogWorkflow(600_000)));

  const grid = await open(site, browser, 'page: load a grid of 100 commits x 500 jobs, unfolded',
    '/repos/o/r?commits=100&fold=none', '[aria-rowcount="101"][aria-colcount="501"] [role=gridcell]');
  await scroll('page: scroll that grid sideways, 30 px a frame', grid, '.grid', {left: 30});
  await grid.context().close();

  const log = await open(site, browser, 'page: load a log of 1,000,000 lines at its failure', `/jobs/${job.id}`,
    FAILURE_LINE);
  await scroll('page: scroll that log, 5 lines a frame', log, '.log', {top: 100});
  const jumps = [];
  for (const share of [0.1, 0.9, 0.3, 0.8, 0.2, 0.7, 0.4]) jumps.push(await log.evaluate(jumpTime, share));
  row('page: jump to another part of that log', `${Math.round(quantile(jumps, 0.5))} ms (median of ${jumps.length})`);
}

/** The site has 100 commits of `scale` x 48 jobs, and benchmark results of `scale` x 10 commits. */
async function everyView(site, browser, scale) {
  const axes = {...AXES, python: Array.from({length: 3 * scale}, (_, minor) => `3.${10 + minor}`)};
  const ci = (failures) => ({'.github/workflows/ci.yml': matrixWorkflow({axes, failures})});
  await site.addRunner('bench', 'cpu,gpu', 4);
  const repository = await site.addRepository('o/r', 'Start', ci({}), {webhooks: true});
  await repository.import(matrixHistory(await repository.commitMany(commitTitles(100)), {axes, slowFrom: 70}));
  const measured = await site.addRepository('o/bench', 'Start', {'.github/workflows/bench.yml': BENCHMARK_WORKFLOW});
  const random = dice();
  for (const title of commitTitles(10 * scale)) {
    await measured.commit(title, {'results.json': benchmarkResults(random, false)});
    await measured.run('bench.yml');
  }
  await repository.git('checkout', '--quiet', '-b', 'topic');
  const sha = await repository.commit('Break a test', ci({test_gemm: '*-12.8-clang'}));
  await repository.openPull(1, 'Break a test');
  const run = await eventually(async () => (await site.api(`/runs?head_sha=${sha}`)).workflow_runs[0] ?? assert.fail());
  const job = (await site.finished(run)).find(({conclusion}) => conclusion === 'failure');

  for (const [view, path, content] of [
    ['the runs', '/', 'tbody tr'],
    ['a run', `/runs/${run.id}`, '.chip'],
    ["a run's timing", `/runs/${run.id}?tab=timing`, 'tbody tr'],
    ['a job', `/jobs/${job.id}`, FAILURE_LINE],
    ['the grid', '/repos/o/r', '[role=gridcell]'],
    ['a commit', `/repos/o/r/commits/${sha}`, '.verdict'],
    ['the pull requests', '/repos/o/r/pulls', 'tbody tr'],
    ['a pull request', '/repos/o/r/pulls/1', '.verdict'],
    ['trends', '/repos/o/r/trends', 'tbody tr'],
    ["a job's trend", `/repos/o/r/trends/job?identity=${encodeURIComponent(job.identity)}`, 'canvas'],
    ['flaky jobs (none)', '/repos/o/r/flaky', '.empty'],
    ['pools', '/runners', 'canvas'],
    ['benchmarks', '/repos/o/bench/benchmarks', 'canvas'],
    ['a benchmark comparison', '/repos/o/bench/benchmarks?tab=compare', 'tbody tr'],
    ['dispatch', '/submit?tab=dispatch', 'form'],
  ]) {
    const page = await open(site, browser, `page: load ${view}, ${48 * scale} jobs a commit`, path, content);
    await page.context().close();
  }
}

await withSite(largeGridAndLog);
for (const scale of [1, 10]) await withSite((site, browser) => everyView(site, browser, scale));
