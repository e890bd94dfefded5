// Remakes the README's picture: WEFT_PROGRAM=build/weft node tests/browser/screenshot.mjs
import assert from 'node:assert/strict';
import {writeFile} from 'node:fs/promises';
import {newPage, see, withSite} from './browser.mjs';
import {matrixWorkflow} from './project.mjs';

const PICTURE = new URL('../../docs/images/run.png', import.meta.url);
const MOST_BYTES = 200_000;

const workflow = (options) => ({'.github/workflows/ci.yml': matrixWorkflow(options)});

await withSite(async (site, browser) => {
  await site.addRunner('builder', 'cpu', 4);
  await site.addRunner('gpu-box', 'gpu', 3);
  const repository = await site.addRepository('example/kernels', 'Start', workflow({}));
  await repository.run('ci.yml');
  await repository.git('checkout', '--quiet', '-b', 'fp8-gemm');
  await repository.commit('Use TMA loads in the FP8 GEMM',
    workflow({seconds: 3, failures: {test_fp8_gemm: 'arm-*-12.8-clang'}}));
  const run = await repository.start('ci.yml');
  await site.finished(run);

  const page = await newPage(browser, site, {viewport: {width: 1400, height: 900}});
  await page.goto(`/runs/${run.id}`);
  await see(page, 'test_fp8_gemm');
  await page.locator('.span.critical .bar').first().waitFor();
  const picture = await page.screenshot({fullPage: true});
  assert.ok(picture.length < MOST_BYTES, `the picture has ${picture.length} bytes`);
  await writeFile(PICTURE, picture);
});
