// The grid of commits, trends, pools and benchmarks.
import assert from 'node:assert/strict';
import {assertFits, eventually, hasCount, hasTexts, HOSTILE, paramOf, PHONE, rowsOf, see, suite} from './browser.mjs';
import {
  BENCHMARK_WORKFLOW, benchmarkResults, commitTitles, dice, matrixHistory, matrixWorkflow, wideHistory,
} from './project.mjs';

const axes = {python: ['3.11', '3.12'], compiler: ['gcc', 'clang']};
const COMMITS = 60, SLOW_FROM = 40, BROKEN_AT = 58, BENCHMARKED = 8;
const CI = '.github/workflows/ci.yml';

let repository, shas;
const benchmarked = [];

const it = suite('history', async (site) => {
  await site.addRunner('one', 'cpu,gpu', 2);
  repository = await site.addRepository('o/r', 'Start', {[CI]: matrixWorkflow({axes})});
  shas = await repository.commitMany(commitTitles(COMMITS).map((title, n) => (n === SLOW_FROM ? HOSTILE : title)));
  const fails = (leg, index) => index === BROKEN_AT && leg.python === '3.12';
  await repository.import(matrixHistory(shas, {axes, slowFrom: SLOW_FROM, fails}));

  const wide = await site.addRepository('o/wide', 'Start', {});
  await wide.import(wideHistory(await wide.commitMany(commitTitles(50)), 2));

  const measured = await site.addRepository('o/bench', 'Start', {'.github/workflows/bench.yml': BENCHMARK_WORKFLOW});
  const random = dice();
  for (const [index, title] of commitTitles(BENCHMARKED).entries()) {
    const results = benchmarkResults(random, index === BENCHMARKED - 1);
    benchmarked.push(await measured.commit(title, {'results.json': results}));
    await measured.run('bench.yml');
  }
});

const gridOf = (page) => page.getByRole('grid');
const jobHeadings = (page) => gridOf(page).locator('.label');
const chartOf = (page, name) => page.getByRole('figure', {name});

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

it('filters, folds and pages the grid, with all of that in the address', async (page) => {
  await page.goto('/repos/o/r');
  await hasCount(jobHeadings(page), 8);
  await see(gridOf(page), HOSTILE);
  await page.getByLabel('Only jobs that failed').check();
  await hasTexts(jobHeadings(page), ['gcc', 'clang']);
  await page.getByLabel('Only jobs that failed').uncheck();
  await gridOf(page).locator('.band').getByText('test').click();
  await page.getByLabel('Filter jobs').fill('-gcc');
  await hasTexts(jobHeadings(page), ['3.11', '3.12', 'test ×2']);
  await page.reload();
  await hasCount(page.getByRole('gridcell', {name: 'ci.yml/test: 1 failed, 1 passed'}), 1);
  await page.getByLabel('Group by').selectOption('workflow');
  await page.getByRole('button', {name: 'Fold all', exact: true}).click();
  await hasTexts(jobHeadings(page), ['ci.yml ×4']);
  await page.getByRole('link', {name: 'Older'}).click();
  await hasCount(page.getByRole('rowheader'), COMMITS - 50);
});

it('moves through the grid by key', async (page) => {
  await page.goto('/repos/o/r');
  await gridOf(page).focus();
  await press(page, 'ArrowDown', 'End');
  await see(page, `${shas[BROKEN_AT].slice(0, 7)} · test (3.12, clang): failed`);
  await press(page, 'ArrowUp', 'ArrowUp', 'Enter');
  await hasCount(jobHeadings(page), 5);
  await press(page, 'ArrowDown', 'ArrowDown', 'Enter');
  await page.getByRole('heading', {name: 'test (3.12, gcc)'}).waitFor();
  await see(page, 'This job ran on GitHub');
});

it('draws only the part of a wide grid that is in view', async (page) => {
  await page.goto('/repos/o/wide');
  await hasCount(jobHeadings(page), 20);
  await page.getByRole('button', {name: 'Unfold all'}).click();
  await eventually(async () => assert.equal(await gridOf(page).getAttribute('aria-colcount'), '201'));
  assert.ok(await page.locator('[role=gridcell]').count() < 50 * 200 / 3);
  await gridOf(page).focus();
  await press(page, 'End', 'PageDown', 'PageDown', 'PageDown', 'PageDown');
  const lastCell = page.locator('[aria-rowindex="51"] [aria-colindex="201"]');
  await lastCell.click();
  await page.getByRole('heading', {name: 'test-j (9)'}).waitFor();
  await page.goBack();
  await lastCell.waitFor();
});

it('names the commit with which jobs got slower, and charts one', async (page) => {
  await page.goto('/repos/o/r/trends');
  await hasCount(rowsOf(page, 'Jobs'), 8);
  await hasCount(rowsOf(page, 'Slowdowns'), 1);
  await see(rowsOf(page, 'Slowdowns'), HOSTILE);
  await see(rowsOf(page, 'Slowdowns'), 'and 1 other job');
  await see(rowsOf(page, 'Jobs').filter({hasText: 'test (3.12, gcc)'}), '98%');
  await rowsOf(page, 'Jobs').getByRole('link', {name: 'build (3.11, clang)'}).click();
  await see(page, `It got slower with ${shas[SLOW_FROM].slice(0, 7)}`);
  const chart = chartOf(page, 'Duration');
  await chart.locator('canvas').waitFor();
  await see(chart, /^1[45]m/);
  await chart.getByRole('application').focus();
  await press(page, 'Home', 'ArrowRight');
  await see(chart, shas[1].slice(0, 7));
  await see(chart, /^(9|10)m/);
  await press(page, 'Enter');
  await page.getByRole('link', {name: shas[1].slice(0, 7), exact: true}).waitFor();
  assert.match(page.url(), /\/jobs\/\d+$/);
});

it('adds commits to the grid as they run, with classes and incidents', async (page, site) => {
  await page.goto('/repos/o/r');
  await hasCount(jobHeadings(page), 8);
  await repository.commit('Break a test', {[CI]: matrixWorkflow({axes, failures: {test_add: '3.11-gcc'}})});
  await repository.run('ci.yml');
  await repository.commit('Leave it broken');
  await repository.run('ci.yml');
  await site.weft('incident', 'open', 'The mirror is down', '--repo', 'o/r');
  await hasTexts(page.getByRole('gridcell', {name: 'test (3.11, gcc): failed (new)'}), ['N']);
  await hasTexts(page.getByRole('gridcell', {name: 'test (3.11, gcc): failed (broken trunk)'}), ['B']);
  await see(page, 'Incident: The mirror is down');
});

it('ranks a job that failed and then passed as flaky', async (page, site) => {
  const steps = [{run: 'test "$GITHUB_RUN_ATTEMPT" = 2 || { echo FAILED t.py::test_race; exit 1; }'}];
  const text = JSON.stringify({on: 'workflow_dispatch', jobs: {racy: {'runs-on': 'cpu', steps}}});
  await repository.commit('Add a race', {'.github/workflows/racy.yml': text});
  const [failed] = await repository.run('racy.yml');
  await page.goto('/repos/o/r/flaky');
  await site.finished(await site.api(`/runs/${failed.run_id}/rerun`, ''));
  await see(rowsOf(page, 'Flaky Tests'), 'test_race');
  await rowsOf(page, 'Flaky Jobs').getByRole('link', {name: /racy/}).click();
  await page.waitForURL(`/jobs/${failed.id}`);
});

it('shows pools and runners', async (page, site) => {
  await page.goto('/runners?days=30');
  await hasTexts(rowsOf(page, 'Pools').getByRole('link'), ['cpu', 'gpu']);
  await rowsOf(page, 'Pools').getByRole('link', {name: 'gpu'}).click();
  await hasCount(chartOf(page, 'Queue time').getByRole('listitem'), 1);
  await see(rowsOf(page, 'Runners'), '0 of 2');
  await site.weft('runners', 'drain', 'one');
  await see(rowsOf(page, 'Runners'), 'an admin has drained it');
});

it('charts benchmarks by suite and model, and flags a regression', async (page) => {
  await page.goto('/repos/o/bench/benchmarks');
  await hasTexts(page.locator('figure h3'), ['Pass rate', 'Speed-up', 'Compile time', 'Memory compression']);
  await hasCount(chartOf(page, 'Speed-up').getByRole('listitem'), 2);
  await hasTexts(rowsOf(page, 'Regressions').getByRole('link'),
    ['Speed-up of torchbench · cudagraphs', benchmarked.at(-1).slice(0, 7)]);
  await page.getByLabel('Model').selectOption('resnet50');
  await see(chartOf(page, 'Speed-up'), /^1\.(59|60|61)×$/);
  await page.getByLabel('Device').selectOption('x86_zen');
  await see(chartOf(page, 'Speed-up'), /^1\.(89|90|91)×$/);
  assert.equal(paramOf(page, 'device'), 'x86_zen');
  assert.equal(await rowsOf(page, 'Regressions').count(), 0);
});

it('compares benchmarks between commits and between devices', async (page) => {
  await page.goto('/repos/o/bench/benchmarks?tab=compare');
  await hasCount(rowsOf(page, 'Models'), 1);
  await see(rowsOf(page, 'Models').filter({hasText: 'resnet50'}), /−3\d% regression/);
  await page.getByLabel('Head').selectOption(benchmarked[3]);
  await page.getByLabel('Base', {exact: true}).selectOption({label: 'another commit or branch…'});
  await page.getByRole('textbox', {name: 'Base'}).fill(benchmarked[0].slice(0, 10));
  await see(page, `No regression in ${benchmarked[3].slice(0, 7)} on h100, against ${benchmarked[0].slice(0, 7)}`);
  await page.getByLabel('Base device').selectOption('x86_zen');
  await hasCount(rowsOf(page, 'Models').filter({hasText: 'improvement'}), 5);
});

it('fits a phone', async (page) => {
  for (const [path, part] of [
    ['/repos/o/wide?fold=none', '[role=gridcell]'], ['/repos/o/r/trends', 'table'], ['/runners', 'canvas'],
    ['/repos/o/bench/benchmarks', 'canvas'], ['/repos/o/bench/benchmarks?tab=compare', 'table'],
  ]) {
    await page.goto(path);
    await page.locator(part).first().waitFor();
    await assertFits(page);
  }
}, PHONE);
