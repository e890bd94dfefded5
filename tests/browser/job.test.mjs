// A job, and above all its log.
import assert from 'node:assert/strict';
import {assertFits, eventually, hasCount, hasTexts, HOSTILE, PHONE, rowsOf, see, suite} from './browser.mjs';
import {longLogWorkflow} from './project.mjs';

const FAILURE_AT = 600_000;

const OUTPUT = [
  '::group::Configure', 'inside the group', '::endgroup::',
  '\x1b[1;32mgreen\x1b[0m and \x1b[38;5;208morange\x1b[0m',
  'progress 10%\rprogress 100%',
  '\x1b]8;;javascript:alert(1)\x07a terminal link\x1b]8;;\x07',
  HOSTILE,
  `::warning file=src/a.cc,line=12,title=Old::${HOSTILE}`,
  'x'.repeat(30_000),
  ...Array.from({length: 300}, (_, n) => `filler ${n}`),
].join('\n');

const SUMMARY = `# Results
| suite | time |
|---|--:|
| gemm | 3 s |

${HOSTILE} <script>alert(1)</script>

[good](https://example.org/report) [bad](javascript:alert(1)) [relative](/api/v1/runs)
![pixel](https://example.org/p.png)
`;

const REPORT = `<testsuite><testcase classname="ops" name="test_mul" time="2"/>
<testcase classname="ops" name="test_add" time="1"><failure message="${HOSTILE.replaceAll('<', '&lt;')}"/></testcase>
</testsuite>`;

const workflowOf = (steps, name) => JSON.stringify({on: 'push', jobs: {j: {name, 'runs-on': 'cpu', steps}}});

let job, longJob;

const it = suite('jobs', async (site) => {
  await site.addRunner('one', 'cpu', 2);
  const [output, summary, report] = await Promise.all(
    Object.entries({output: OUTPUT, summary: SUMMARY, report: REPORT}).map(([name, text]) => site.write(name, text)));
  const runs = [await site.submit(longLogWorkflow(FAILURE_AT)), await site.submit(workflowOf([
    {name: 'Build', run: `cat ${output}; cat ${summary} > "$GITHUB_STEP_SUMMARY"`},
    {name: HOSTILE, run: `cp ${report} report.xml; exit 1`},
    {name: 'Publish', run: 'true'},
  ], HOSTILE))];
  [[longJob], [job]] = await Promise.all(runs.map((run) => site.finished(run)));
});

const logOf = (page) => page.getByRole('region', {name: 'Log'});
const lineWith = (page, text) => logOf(page).locator('.line').filter({hasText: text});
const selected = (page) => logOf(page).locator('.line[aria-current=true]');

/** Rows are also drawn a little beyond the view, which does not count. */
const isInView = (line) => eventually(async () => assert.ok(await line.evaluate((row) => {
  const view = row.closest('.log').getBoundingClientRect(), own = row.getBoundingClientRect();
  return own.top >= view.top && own.bottom <= view.bottom;
})));

/** The number of the line at the top of the view, once it has been drawn. */
const topLine = (page) => eventually(() => logOf(page).evaluate((log) => {
  const {left, top} = log.getBoundingClientRect();
  return Number(document.elementFromPoint(left + 20, top + 11).closest('[data-line]').dataset.line);
}));

it('opens at the failure, and leads to each step', async (page) => {
  await page.goto(`/jobs/${job.id}`);
  await page.getByRole('heading', {name: HOSTILE}).waitFor();
  await isInView(selected(page).filter({hasText: 'test_add'}));
  const steps = page.getByRole('list', {name: 'Steps'}).getByRole('listitem');
  await steps.filter({hasText: HOSTILE}).getByRole('img', {name: 'failed'}).waitFor();
  await steps.filter({hasText: 'Publish'}).getByRole('img', {name: 'skipped'}).waitFor();
  await steps.getByRole('link', {name: /Build/}).click();
  await isInView(lineWith(page, 'green and orange'));
});

it('shows colours, and nothing else that a log asks for', async (page) => {
  await page.goto(`/jobs/${job.id}#L1`);
  const styleOf = (text) => logOf(page).getByText(text, {exact: true}).evaluate((span) => {
    const {color, fontWeight} = getComputedStyle(span);
    return {color, fontWeight};
  });
  assert.deepEqual(await styleOf('green'), {color: 'rgb(23, 115, 58)', fontWeight: '700'});
  assert.notEqual((await styleOf('orange')).color, (await styleOf('filler 0')).color);
  await hasTexts(lineWith(page, 'progress').locator('.text'), ['progress 100%']);
  await hasTexts(lineWith(page, 'terminal link').locator('.text'), ['a terminal link']);
  await see(logOf(page), `Warning: ${HOSTILE}`);
  await see(logOf(page), '20,000 more characters');
  assert.equal(await logOf(page).locator('a:not(.number)').count(), 0);
  await page.getByLabel('Times').check();
  await see(lineWith(page, 'green and orange'), /^\d\d:\d\d:\d\d$/);
});

it('folds groups and steps, and unfolds them for a search', async (page) => {
  await page.goto(`/jobs/${job.id}#L1`);
  const group = logOf(page).getByRole('button', {name: 'Configure'});
  await group.waitFor();
  assert.equal(await lineWith(page, 'inside the group').count(), 0);
  await group.press('Enter');
  await isInView(lineWith(page, 'inside the group'));
  await group.press('Enter');
  await logOf(page).getByRole('button', {name: /Build/}).click();
  await hasCount(lineWith(page, 'filler'), 0);
  await page.keyboard.press('/');
  await page.keyboard.type('INSIDE the');
  await isInView(selected(page).filter({hasText: 'inside the group'}));
  await hasTexts(logOf(page).locator('mark'), ['inside the']);
  await page.getByLabel('Search the log').fill('en and or');
  await hasTexts(logOf(page).locator('mark'), ['en', 'and', 'or']);
});

it('links to lines, and steps through matches and errors by key', async (page) => {
  await page.goto(`/jobs/${job.id}?q=filler+29`);
  await see(page, /^\d+ of 11$/);
  await page.goto(`/jobs/${job.id}?q=filler+29#L1`);
  await see(page, '11 found');
  for (const [key, text] of [['n', /filler 29$/], ['n', 'filler 290'], ['N', /filler 29$/], ['N', 'filler 299']]) {
    await page.keyboard.press(key);
    await isInView(selected(page).filter({hasText: text}));
  }
  await lineWith(page, 'filler 297').locator('.number').click({modifiers: ['Shift']});
  assert.match(page.url(), /#L\d+-L\d+$/);
  await page.reload();
  await hasTexts(selected(page).locator('.text'), ['filler 297', 'filler 298', 'filler 299']);
  await page.keyboard.press('e');
  await isInView(selected(page).filter({hasText: 'Error: '}));
});

it('shows the summary, the annotations and the tests as text', async (page) => {
  await page.goto(`/jobs/${job.id}?tab=summary`);
  const summary = page.locator('.markdown');
  await summary.getByRole('heading', {name: 'Results'}).waitFor();
  await hasTexts(summary.getByRole('cell'), ['gemm', '3 s']);
  await see(summary, `${HOSTILE} <script>alert(1)</script>`);
  assert.deepEqual(await summary.locator('a').evaluateAll((links) => links.map((link) => link.href)),
    ['https://example.org/report', 'https://example.org/p.png']);
  assert.equal(await summary.locator('img, script').count(), 0);
  await page.getByRole('link', {name: /^Annotations/}).click();
  await see(rowsOf(page, 'Annotations').filter({hasText: 'src/a.cc:12'}), HOSTILE);
  await page.getByRole('link', {name: /^Tests/}).click();
  await see(page, '1 passed');
  await see(rowsOf(page, 'Tests').filter({hasText: 'test_add'}), HOSTILE);
});

it('reaches every part of a million lines, and reads little of them', async (page) => {
  let asked = 0;
  page.on('request', (request) => {
    const {pathname, searchParams} = new URL(request.url());
    if (pathname.endsWith('/log')) asked += (searchParams.get('to') ?? Infinity) - searchParams.get('from');
  });
  await page.goto(`/jobs/${longJob.id}`);
  await isInView(selected(page).filter({hasText: 'test_needle'}));
  await isInView(lineWith(page, `line ${FAILURE_AT} of`));
  assert.ok(await logOf(page).evaluate((log) => log.scrollHeight) < 16_000_000, 'within every browser\'s limit');

  const before = await topLine(page);
  await logOf(page).hover();
  await page.mouse.wheel(0, 400);
  await eventually(async () => assert.equal(await topLine(page), before + 20));

  await logOf(page).evaluate((log) => (log.scrollTop = log.scrollHeight / 4));
  await eventually(async () => assert.ok(Math.abs(await topLine(page) - 250_000) < 25_000));
  await logOf(page).press('End');
  await isInView(lineWith(page, 'line 1000000 of'));
  await logOf(page).press('Home');
  await isInView(lineWith(page, 'line 1 of'));
  await page.getByLabel('Search the log').fill('line 987654 ');
  await isInView(selected(page).filter({hasText: 'line 987654 of'}));
  assert.ok(await logOf(page).locator('.line').count() < 200);
  assert.ok(asked < 10_000, `${asked} lines were asked for`);
}, {deviceScaleFactor: 2});

it('follows a running job, until the reader scrolls away', async (page, site) => {
  const gates = [site.gate(), site.gate(), site.gate()];
  const script = gates.map((gate, n) => `seq -f 'part ${n} line %.0f' 300; ${gate.command}`).join('\n');
  const run = await site.submit(workflowOf([{run: script}]));
  await page.goto(`/jobs/${(await site.api(`/runs/${run.id}/jobs`)).jobs[0].id}`);
  await isInView(lineWith(page, 'part 0 line 300'));
  await gates[0].open();
  await isInView(lineWith(page, 'part 1 line 300'));

  await logOf(page).press('Home');
  await isInView(lineWith(page, /part 0 line 1$/));
  const height = await logOf(page).evaluate((log) => log.scrollHeight);
  await gates[1].open();
  await eventually(async () => assert.ok(await logOf(page).evaluate((log) => log.scrollHeight) > height));
  await isInView(lineWith(page, /part 0 line 1$/));
  await page.getByRole('button', {name: 'Follow'}).click();
  await isInView(lineWith(page, 'part 2 line 300'));
  await page.getByRole('button', {name: 'Cancel'}).click();
  await see(page.locator('.heading'), 'cancelled');
});

it('reruns a job, and keeps each attempt', async (page) => {
  await page.goto(`/jobs/${job.id}`);
  await assertFits(page);
  await page.getByRole('button', {name: 'Rerun', exact: true}).click();
  await page.waitForURL((url) => url.pathname !== `/jobs/${job.id}`);
  const attempts = page.getByRole('navigation', {name: 'Attempts'}).getByRole('link', {name: /failed/});
  await hasCount(attempts, 2);
  await selected(page).filter({hasText: 'test_add'}).waitFor();
  await assertFits(page);
  await attempts.first().click();
  await page.waitForURL(`/jobs/${job.id}`);
}, PHONE);

it('says that a log has expired, and keeps the steps', async (page, site) => {
  await site.stopDaemon();
  await site.write('settings.yml', 'log_days: 0.000001\n');
  await site.startDaemon();
  await eventually(() => assert.rejects(site.api(`/jobs/${job.id}/log/outline`), /410/));
  await page.goto(`/jobs/${job.id}`);
  await see(page.getByRole('alert'), 'has expired');
  await see(page.getByRole('list', {name: 'Steps'}), 'Build');
});
