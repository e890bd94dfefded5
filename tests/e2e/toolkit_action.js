// A JavaScript action that uses GitHub's cache and artifact clients as published actions do.
const assert = require('node:assert');
const fs = require('node:fs');
const artifact = require('@actions/artifact').default;
const cache = require('@actions/cache');

async function roundTripCache(key) {
  assert.strictEqual(await cache.restoreCache(['small'], key), undefined);
  assert.ok((await cache.saveCache(['small'], `${key}-1`)) > 0);
  assert.strictEqual(await cache.saveCache(['small'], `${key}-1`), -1);
  fs.rmSync('small');
  assert.strictEqual(await cache.restoreCache(['small'], `${key}-2`, [`${key}-`]), `${key}-1`);
  assert.strictEqual(fs.readFileSync('small', 'utf8'), 'small\n');
}

const tasks = {
  cache: () => roundTripCache('new'),

  'older-cache': () => {
    delete process.env.ACTIONS_CACHE_SERVICE_V2;
    return roundTripCache('old');
  },

  async artifact() {
    await artifact.uploadArtifact('bundled', ['big'], '.', {compressionLevel: 0});
    await artifact.uploadArtifact('mistake', ['small'], '.');
    await artifact.deleteArtifact('mistake');
    const {artifacts} = await artifact.listArtifacts();
    assert.deepStrictEqual(artifacts.map(({name}) => name).sort(), ['built-in', 'bundled']);
    const {id, digest} = (await artifact.getArtifact('built-in')).artifact;
    const {digestMismatch} = await artifact.downloadArtifact(id, {path: 'fetched', expectedHash: digest});
    assert.ok(!digestMismatch);
    assert.strictEqual(fs.readFileSync('fetched/small', 'utf8'), 'small\n');
  },
};

const task = process.env.INPUT_TASK;
tasks[task]().then(() => console.log(`${task} works`));
