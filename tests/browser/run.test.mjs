// The list of runs, a run, and the verdict on a commit or a pull request.
import assert from 'node:assert/strict';
import {readFile} from 'node:fs/promises';
import {assertFits, eventually, hasCount, hasTexts, HOSTILE, paramOf, PHONE, rowsOf, see, suite} from './browser.mjs';
import {matrixWorkflow} from './project.mjs';

const axes = {python: ['3.11', '3.12'], cuda: ['12.4', '12.8'], compiler: ['gcc', 'clang']};
const onTrunk = {test_load: '3.11-12.4-gcc'};
const workflow = (failures) => ({'.github/workflows/ci.yml': matrixWorkflow({axes, failures})});

let trunkRun, run, sha;

const it = suite('runs', async (site) => {
  await site.addRunner('builder', 'cpu', 2);
  await site.addRunner('tester', 'gpu', 2);
  const repository = await site.addRepository('o/r', 'Start', workflow(onTrunk), {webhooks: true});
  trunkRun = await repository.start('ci.yml');
  await site.finished(trunkRun);
  await repository.git('checkout', '--quiet', '-b', 'topic');
  sha = await repository.commit(HOSTILE, workflow({...onTrunk, test_gemm: '*-12.8-*'}));
  await repository.openPull(7, HOSTILE);
  run = await eventually(async () => (await site.api(`/runs?head_sha=${sha}`)).workflow_runs[0] ?? assert.fail());
  await site.finished(run);
});

const matrixOf = (page, job) => page.getByRole('region', {name: `Matrix of ${job}`});
const causesOf = (page, section) => page.getByRole('region', {name: section}).locator('.failures > li');
const button = (page, name) => page.getByRole('button', {name, exact: true});

it('lists runs, with its filters in the address', async (page) => {
  await page.goto('/');
  await hasCount(rowsOf(page, 'Runs'), 2);
  await page.getByLabel('Branch').selectOption('topic');
  await hasCount(rowsOf(page, 'Runs'), 1);
  await page.reload();
  await see(rowsOf(page, 'Runs'), HOSTILE);
  assert.equal(await page.getByLabel('Branch').inputValue(), 'topic');
  await page.getByLabel('Status').selectOption('success');
  await page.getByRole('link', {name: 'Show all runs'}).click();
  await hasCount(rowsOf(page, 'Runs'), 2);
  await page.goBack();
  await see(page, 'No run fits these filters');
});

it('pivots a matrix on any two axes, by result or by time', async (page) => {
  await page.goto(`/runs/${run.id}`);
  const matrix = matrixOf(page, 'test');
  await matrix.getByLabel('Rows').selectOption('compiler');
  await matrix.getByLabel('Columns').selectOption('cuda');
  await page.getByLabel('Colour by').selectOption('time');
  await page.reload();
  await hasTexts(matrix.getByRole('rowheader'), ['gcc', 'clang']);
  await hasTexts(matrix.getByRole('columnheader'), ['12.4', '12.8']);
  const cell = matrix.locator('tbody tr').nth(1).getByRole('cell').nth(1);
  await hasTexts(cell.locator('.label'), ['3.11', '3.12']);
  await hasCount(cell.getByRole('link', {name: /12\.8, clang\): failed/}), 2);
  assert.ok(await matrix.locator('.chip.heat-0').count() > 0 && await matrix.locator('.chip.heat-4').count() > 0);
  await matrix.getByLabel('Rows').selectOption('cuda');
  await hasTexts(matrix.getByRole('columnheader'), ['gcc', 'clang']);
});

it('points out the value that failures share, and whose they are', async (page) => {
  await page.goto(`/runs/${run.id}`);
  await hasTexts(page.locator('.suspect-note'), ['4 of the 5 failures have cuda = 12.8. No such leg passed.']);
  await hasTexts(causesOf(page, 'Failures').locator('.badge'), ['new', 'broken trunk']);
  await hasCount(causesOf(page, 'Failures').filter({hasText: 'test_gemm'}).getByRole('link', {name: /12\.8/}), 4);
  await page.goto(`/runs/${trunkRun.id}`);
  await matrixOf(page, 'test').waitFor();
  assert.equal(await page.locator('.suspect-note').count(), 0, 'one failure shares nothing');
});

it('names two values that only fail together, and keeps names as text', async (page, site) => {
  const matrix = {host: [{arch: 'x86'}, {arch: 'arm'}], name: [HOSTILE, 'plain'], n: [1, 2]};
  const steps = [{run: "exit ${{ matrix.host.arch == 'arm' && matrix.name != 'plain' && 1 || 0 }}"}];
  const jobs = {j: {'runs-on': 'cpu', 'strategy': {'fail-fast': false, matrix}, steps}};
  await page.goto(`/runs/${(await site.submit(JSON.stringify({name: HOSTILE, on: 'push', jobs}))).id}`);
  await see(page, `All 2 failures have host.arch = arm and name = ${HOSTILE}. No such leg passed.`);
});

it('draws a timeline for each runner, with the critical path', async (page, site) => {
  const {critical_path: path} = await site.api(`/runs/${run.id}/timing`);
  await page.goto(`/runs/${run.id}`);
  const builder = page.getByRole('group', {name: 'builder'});
  await hasCount(builder.getByRole('link', {name: /^build .* queued .* ran /, includeHidden: true}), 8);
  assert.equal(await builder.locator('.lane').count(), 2, 'a lane for each slot');
  const critical = page.getByRole('link', {name: /on the critical path/, includeHidden: true});
  await hasCount(critical, 2);
  await page.getByLabel('A row for each job').check();
  await hasCount(builder.locator('.lane'), 8);
  await critical.last().focus();
  await see(page.locator('.timeline .legend'), 'on the critical path');
  await page.keyboard.press('Enter');
  await page.waitForURL(`/jobs/${path.at(-1)}`);
});

it('has tables of times, jobs and artifacts', async (page) => {
  await page.goto(`/runs/${run.id}?tab=timing&vs=${trunkRun.id}`);
  await hasCount(rowsOf(page, 'Critical path'), 2);
  await see(rowsOf(page, 'Slowest steps'), 'Compile');
  await see(rowsOf(page, 'Means of build'), 'compiler = clang');
  await see(page, 'leaves out 5 legs');

  await page.getByRole('link', {name: /^Jobs/}).click();
  await hasCount(rowsOf(page, 'Jobs'), 16);
  await page.keyboard.press('/');
  await page.keyboard.type('failed -12.8');
  await hasTexts(rowsOf(page, 'Jobs').getByRole('link'), ['test (3.11, 12.4, gcc)']);
  assert.equal(paramOf(page, 'q'), 'failed -12.8');

  await page.goto(`/runs/${run.id}#artifacts`);
  await button(page, 'Artifact').click();
  await hasTexts(rowsOf(page, 'Artifacts').first().locator('.main'), ['wheel-3.11-12.4-clang']);
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('wheel-3.12-12.8-gcc').click()]);
  assert.ok((await readFile(await download.path())).includes('kernels.whl'));
});

it('gives the verdict on a commit, with its evidence', async (page) => {
  await page.goto(`/repos/o/r/commits/${sha}`);
  await see(page.getByRole('region', {name: 'Verdict'}), 'Blocked');
  await hasCount(page.getByRole('region', {name: 'new (4)'}).getByText('test_gemm'), 4);
  await hasCount(rowsOf(page, 'Runs'), 1);
  await page.getByRole('region', {name: 'broken trunk (1)'}).getByRole('link', {name: /^See job/}).click();
  await page.getByRole('heading', {name: 'test (3.11, 12.4, gcc)'}).waitFor();
  await see(page, 'o/r @ main');
  await page.goto('/repos/o/r/commits/topic?base=main');
  await see(page, sha);
});

it('leads from the pull requests to the verdict on one, and shows an incident as it opens', async (page, site) => {
  await page.goto('/repos/o/r/pulls');
  await page.getByRole('link', {name: `#7 ${HOSTILE}`}).click();
  await see(page, 'topic → main');
  await see(page.getByRole('region', {name: 'Verdict'}), '4 new failures');
  await site.weft('incident', 'open', HOSTILE, '--blocking', '--repo', 'o/r');
  await see(page, `Incident, which blocks merges: ${HOSTILE}`);
});

it('says why jobs wait, follows a run, and cancels and reruns it', async (page, site) => {
  const gate = site.gate();
  const jobs = {
    held: {'runs-on': 'cpu', 'steps': [{run: gate.command}]},
    after: {'runs-on': 'cpu', 'needs': 'held', 'steps': [{run: 'true'}]},
    rare: {'runs-on': 'tpu', 'steps': [{run: 'true'}]},
  };
  await page.goto(`/runs/${(await site.submit(JSON.stringify({on: 'push', jobs}))).id}`);
  await see(causesOf(page, 'Why jobs wait').filter({hasText: /after$/}), 'held');
  await see(causesOf(page, 'Why jobs wait').filter({hasText: /rare$/}), 'tpu');
  await gate.open();
  await see(page, '2 passed');
  await button(page, 'Cancel').click();
  await see(page, '1 cancelled');
  await site.addRunner('rare', 'tpu', 1);
  await button(page, 'Rerun failed').click();
  await see(page, '3 passed');
});

it('advises needs-leg where tests waited for builds that were not theirs', async (page, site) => {
  const [build, test] = [site.gate(), site.gate()];
  const job = (label, slow, gate) => ({
    'runs-on': label, 'strategy': {matrix: {n: [1, 2]}}, 'steps': [{if: `matrix.n == ${slow}`, run: gate.command}],
  });
  const jobs = {build: job('cpu', 1, build), test: {needs: 'build', ...job('gpu', 2, test)}};
  await page.goto(`/runs/${(await site.submit(JSON.stringify({on: 'push', jobs}))).id}`);
  // Each slow leg is held until the page has counted it to two seconds.
  for (const [name, gate] of [['build (1)', build], ['test (2)', test]]) {
    await page.locator(`.chip[aria-label^="${name}: running"]`).getByText(/^([2-9]|\d\d)[.s]/).waitFor();
    await gate.open();
  }
  await page.getByRole('link', {name: /sooner$/}).click();
  await see(page.locator('pre'), 'needs-leg');
});

it('fits a phone, in the dark', async (page) => {
  for (const [path, text] of [
    ['/', HOSTILE], [`/runs/${run.id}`, 'broken trunk'], [`/runs/${run.id}?tab=timing`, 'Slowest steps'],
    ['/repos/o/r/pulls/7', 'Blocked'],
  ]) {
    await page.goto(path);
    await see(page, text);
    await assertFits(page);
  }
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), 'rgb(15, 18, 23)');
}, {...PHONE, colorScheme: 'dark'});
