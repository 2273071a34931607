// Usage: npm run pack:verifier [-- FOLDER]. Packs `aegis-verify`, which is `aegis verify` without the cell.
import { execFileSync } from 'node:child_process';
import { copyFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ROOT, readJson } from './root.mjs';

await import('./install.mjs');
const { bundle } = await import('./bundle.mjs');

const LIBRARY = 'libs/cli/src/verify-library.ts';
const destination = resolve(process.argv[2] ?? '.');
const outdir = join(ROOT, '.cache/aegis-verify');
const { version, license, engines, dependencies } = readJson('package.json');

rmSync(outdir, { recursive: true, force: true });
await bundle({
  entryPoints: { cli: 'libs/cli/src/verify-main.ts', index: LIBRARY },
  outdir,
  splitting: true,
});
await bundle({ entryPoints: { 'verify-worker': 'libs/verifier/src/worker.ts' }, outdir });
execFileSync(
  process.execPath,
  [join(ROOT, 'tools/declarations.mjs'), LIBRARY, join(outdir, 'index.d.ts')],
  { stdio: 'inherit' },
);
copyFileSync(join(ROOT, 'LICENSE'), join(outdir, 'LICENSE'));
copyFileSync(join(ROOT, 'docs/evidence.md'), join(outdir, 'README.md'));
const manifest = {
  name: 'aegis-verify',
  version,
  description: 'Verifies AEGIS evidence offline: bundles, exports, dossiers, reports and permits',
  license,
  type: 'module',
  engines,
  bin: { 'aegis-verify': 'cli.js' },
  exports: { '.': { types: './index.d.ts', default: './index.js' } },
  dependencies: { 'sodium-native': dependencies['sodium-native'] },
};
writeFileSync(join(outdir, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
execFileSync('npm', ['pack', '--loglevel=error', '--pack-destination', destination], {
  cwd: outdir,
  stdio: 'inherit',
});
