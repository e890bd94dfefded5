// Remakes the README's picture: WEFT_PROGRAM=build/weft node tests/browser/screenshot.mjs
import assert from 'node:assert/strict';
import {writeFile} from 'node:fs/promises';
import {deflateSync, gzipSync, inflateSync} from 'node:zlib';
import {newPage, see, withSite} from './browser.mjs';
import {matrixWorkflow} from './project.mjs';

const PICTURE = new URL('../../docs/images/run.png', import.meta.url);
const MOST_BYTES = 200_000;

const workflow = (options) => ({'.github/workflows/ci.yml': matrixWorkflow(options)});

function pngChunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  const [length, checksum] = [Buffer.alloc(4), Buffer.alloc(4)];
  length.writeUInt32BE(data.length);
  const gzipped = gzipSync(body);  // its trailer has the CRC-32, for which Node 18 has no function
  checksum.writeUInt32BE(gzipped.readUInt32LE(gzipped.length - 8));
  return Buffer.concat([length, body, checksum]);
}

/** The same pixels in fewer bytes: Chromium compresses for speed. */
function recompressed(png) {
  const signatureBytes = 8, chunks = [];
  for (let at = signatureBytes; at < png.length; at += 12 + png.readUInt32BE(at)) {
    const data = png.subarray(at + 8, at + 8 + png.readUInt32BE(at));
    chunks.push({type: png.toString('latin1', at + 4, at + 8), data});
  }
  const dataOf = (wanted) => Buffer.concat(chunks.filter(({type}) => type === wanted).map(({data}) => data));
  return Buffer.concat([
    png.subarray(0, signatureBytes), pngChunk('IHDR', dataOf('IHDR')),
    pngChunk('IDAT', deflateSync(inflateSync(dataOf('IDAT')), {level: 9})), pngChunk('IEND', dataOf('IEND')),
  ]);
}

await withSite(async (site, browser) => {
  await site.addRunner('builder-1', 'cpu', 3);
  await site.addRunner('builder-2', 'cpu', 3);
  await site.addRunner('gpu-1', 'gpu', 4);
  const repository = await site.addRepository('example/kernels', 'Start', workflow({}));
  await repository.run('ci.yml');
  await repository.git('checkout', '--quiet', '-b', 'fp8-gemm');
  await repository.commit('Use TMA loads in the FP8 GEMM',
    workflow({seconds: 4, failures: {test_fp8_gemm: 'arm-*-12.8-clang'}}));
  const run = await repository.start('ci.yml');
  await site.finished(run);

  const page = await newPage(browser, site, {viewport: {width: 1400, height: 900}});
  await page.goto(`/runs/${run.id}`);
  await see(page, 'test_fp8_gemm');
  await page.locator('.span.critical .bar').first().waitFor();
  const picture = recompressed(await page.screenshot({fullPage: true}));
  assert.ok(picture.length < MOST_BYTES, `the picture has ${picture.length} bytes`);
  await writeFile(PICTURE, picture);
});
