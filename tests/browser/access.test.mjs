// Signing in and out, a daemon that goes away, and starting runs.
import assert from 'node:assert/strict';
import {assertFits, eventually, hasCount, hasTexts, HOSTILE, PHONE, rowsOf, see, suite} from './browser.mjs';

const HELLO = 'name: Hello\non: push\njobs: {hello: {runs-on: cpu, steps: [{run: echo hello}]}}\n';

const RELEASE = `name: Release
on:
  workflow_dispatch:
    inputs:
      version: {description: ${JSON.stringify(HOSTILE)}, required: true}
      channel: {type: choice, options: [nightly, test, stable], default: test}
      publish: {type: boolean}
      shards: {type: number, default: 4}
jobs:
  release:
    name: \${{ inputs.version }} \${{ inputs.channel }} \${{ inputs.publish }} \${{ inputs.shards }}
    runs-on: cpu
    steps: [{run: 'true'}]
`;

const SIGNED_OUT = {signedIn: false};

const it = suite('access', (site) => site.addRunner('one', 'cpu', 2));

const button = (page, name) => page.getByRole('button', {name, exact: true});

async function signIn(page, token) {
  await page.getByLabel('Token').fill(token);
  await page.keyboard.press('Enter');
}

let repository;

it('says what to do next while there is nothing', async (page, site) => {
  await page.goto('/');
  await see(page, 'No runs yet');
  await page.goto('/submit?tab=dispatch');
  await see(page, 'weft repo add');
  repository = await site.addRepository('o/r', 'Start', {'.github/workflows/release.yml': RELEASE});
  await page.goto('/repos/o/r');
  await see(page, 'No runs on this branch');
  for (const [view, advice] of [
    ['Pull requests', '--forge'], ['Trends', 'weft import'], ['Flaky', 'passes on a rerun'],
    ['Benchmarks', '$WEFT_BENCHMARKS'], ['Runners', 'No job ran in that time'],
  ]) {
    await page.getByRole('link', {name: view, exact: true}).click();
    await see(page.getByRole('main'), advice);
  }
  await page.goto('/repos/o/r/nothing');
  await see(page, 'There is no such page');
});

it('shows a run that was not found, once it is there', async (page, site) => {
  await page.goto('/runs/1');
  await see(page.getByRole('alert'), 'Not found');
  await site.finished(await site.submit(HELLO));
  await page.getByRole('link', {name: /^hello: passed/}).first().waitFor();
});

it('signs in to the view that was asked for, keeps no token, and signs out', async (page, site) => {
  await page.goto('/runs/1?tab=jobs');
  await signIn(page, 'wrong');
  await page.getByRole('alert').waitFor();
  await signIn(page, site.token);
  await hasCount(rowsOf(page, 'Jobs'), 1);
  const readable = await page.evaluate(() => [document.cookie, localStorage.length, sessionStorage.length]);
  assert.deepEqual(readable, ['', 0, 0]);
  assert.ok(!JSON.stringify(await page.context().cookies()).includes(site.token));
  await button(page, 'Sign out').click();
  await see(page, 'Sign in to Weft');
  await page.reload();
  await see(page, 'Sign in to Weft');
}, SIGNED_OUT);

it('takes the link of `weft open` once', async (page, site) => {
  const link = (await site.weft('open', '1', '--print')).trim();
  await page.goto(link);
  await button(page, 'Rerun all').waitFor();
  assert.equal(page.url(), `${site.url}/runs/1`);
  await button(page, 'Sign out').click();
  await see(page, 'Sign in to Weft');
  await page.goto(link);
  await see(page, 'That link was used before');
}, SIGNED_OUT);

it('offers a reader no buttons, and asks for a token once theirs is revoked', async (page, site) => {
  const {token} = await site.api('/tokens', JSON.stringify({name: 'reader', role: 'read'}));
  await page.goto('/runs/1');
  await signIn(page, token);
  await page.getByRole('link', {name: /^hello: passed/}).first().waitFor();
  assert.equal(await button(page, 'Rerun all').count(), 0);
  await page.getByRole('link', {name: 'Submit'}).click();
  await see(page, 'You may only read');
  await site.weft('token', 'revoke', 'reader');
  await site.submit(HELLO);
  await see(page, 'Sign in to Weft');
}, SIGNED_OUT);

it('previews a workflow, leads to its faults, and runs it', async (page) => {
  await page.goto('/submit');
  const editor = page.getByLabel('Workflow', {exact: true});
  await editor.fill('on: push\njobs:\n  a:\n    run-on: cpu\n    steps: [{run: ls}]\n');
  await see(page, "did you mean 'runs-on'?");
  assert.ok(await button(page, 'Run it').isDisabled());
  await button(page, 'Error at 4:5').click();
  assert.equal(await editor.evaluate((box) => box.value.substr(box.selectionStart, 6)), 'run-on');

  const text = 'on: push\njobs: {a: {runs-on: cpu, strategy: {matrix: {py: [3.10, "3.11"]}}, steps: [{run: ls}]}}';
  await page.getByLabel('Open a workflow file')
    .setInputFiles({name: 'mine.yml', mimeType: 'text/yaml', buffer: Buffer.from(text)});
  await hasTexts(rowsOf(page, 'Legs').locator('.main'), ['a (3.1)', 'a (3.11)']);
  await see(page, /^Warning at 2:/);
  await see(page, '2 on cpu');
  await assertFits(page);
  await button(page, 'Run it').click();
  await see(page, '2 passed');
  await see(page, 'mine.yml');
}, PHONE);

it('dispatches with typed inputs', async (page) => {
  await page.goto('/submit?tab=dispatch');
  await see(page, HOSTILE);
  assert.equal(await page.getByLabel('channel').inputValue(), 'test');
  await page.getByLabel(/^version/).fill('1.2');
  await page.getByLabel('channel').selectOption('stable');
  await page.getByLabel('publish').check();
  await button(page, 'Dispatch').click();
  await page.getByRole('link', {name: /^1\.2 stable true 4: passed/}).first().waitFor();
});

it('lists its keys, and lets the keyboard skip the header', async (page) => {
  await page.goto('/');
  await rowsOf(page, 'Runs').first().waitFor();
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await page.keyboard.press('Tab');
  assert.equal(await page.locator('main :focus').count(), 1);
  await page.keyboard.press('?');
  await see(page.getByRole('dialog'), 'Next and previous match');
  await page.keyboard.press('Escape');
  await hasCount(page.getByRole('dialog'), 0);
});

it('shows the results of `weft run`', async (page, site) => {
  await site.write(`${repository.folder}/local.yml`, HELLO.replace('cpu', 'self-hosted'));
  await site.exec(process.env.WEFT_PROGRAM, ['run', 'local.yml'], {cwd: repository.folder});
  await page.goto(await site.urlFrom(site.spawn(['open', '1', '--local', '--print'])));
  await page.getByRole('link', {name: /^hello: passed/}).first().click();
  await page.getByRole('region', {name: 'Log'}).getByText('hello', {exact: true}).waitFor();
  await see(page.getByRole('banner'), /^local$/);
  assert.equal(await page.getByRole('link', {name: 'Submit'}).count(), 0);
}, SIGNED_OUT);

it('keeps what it shows while the daemon is away, and then goes on', async (page, site) => {
  await page.goto('/');
  await rowsOf(page, 'Runs').first().waitFor();
  const before = await rowsOf(page, 'Runs').count();
  await site.stopDaemon();
  await see(page, 'The daemon does not answer');
  assert.equal(await rowsOf(page, 'Runs').count(), before);
  await site.write('settings.yml', 'public_read: true\n');
  await site.startDaemon();
  await site.submit(HELLO);
  await hasCount(rowsOf(page, 'Runs'), before + 1);
  await hasCount(page.getByRole('alert'), 0);
});

it('lets anyone read a public daemon, and sign in for more', async (page, site) => {
  await page.goto('/runs/1');
  await see(page, 'read-only');
  await page.getByRole('link', {name: /^hello: passed/}).first().waitFor();
  assert.equal(await button(page, 'Rerun all').count(), 0);
  await page.getByRole('link', {name: /^hello: passed/}).first().click();
  await page.getByRole('region', {name: 'Log'}).getByText('hello', {exact: true}).waitFor();
  await page.goBack();
  await button(page, 'Sign in').click();
  await signIn(page, site.token);
  await button(page, 'Rerun all').click();
  await eventually(async () => assert.equal((await site.api('/runs/1')).run_attempt, 2));
}, SIGNED_OUT);
