// Bundles the page into the four files that the program embeds: node build.mjs OUTDIR
import {build} from 'esbuild';
import {resolve} from 'node:path';
import {fileURLToPath} from 'node:url';

if (process.argv.length !== 3) {
  console.error('usage: node build.mjs OUTDIR');
  process.exit(2);
}

await build({
  absWorkingDir: fileURLToPath(new URL('.', import.meta.url)),
  entryPoints: [{in: 'main.tsx', out: 'app'}, 'index.html', 'icon.svg'],
  outdir: resolve(process.argv[2]),
  loader: {'.html': 'copy', '.svg': 'copy'},
  bundle: true,
  format: 'esm',
  target: 'es2022',
  minify: true,
  legalComments: 'eof',
  logLevel: 'warning',
});
