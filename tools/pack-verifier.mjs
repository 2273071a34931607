// Usage: npm run pack:verifier [-- FOLDER]. Packs `aegis-verify`, which is `aegis verify` without the cell.
import { execFileSync } from 'node:child_process';
import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { ROOT, readJson } from './root.mjs';

await import('./install.mjs');
const { bundle } = await import('./bundle.mjs');

const LIBRARY = 'libs/cli/src/verify-library.ts';
const destination = resolve(process.argv[2] ?? '.');
const outdir = join(ROOT, '.cache/aegis-verify');
const { version, license, engines, dependencies } = readJson('package.json');

rmSync(outdir, { recursive: true, force: true });
const chunks = await bundle({
  entryPoints: { cli: 'libs/cli/src/verify-main.ts', index: LIBRARY },
  outdir,
  splitting: true,
  minifySyntax: true,
});
removeUnreachable(chunks, ['cli.js', 'index.js']);
await bundle({
  entryPoints: { 'verify-worker': 'libs/verifier/src/worker.ts' },
  minifySyntax: true,
  outdir,
});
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

/** esbuild writes a chunk for every import() that it sees, even in code that it then drops, such as the SDK's transport. */
function removeUnreachable(paths, entries) {
  const reached = new Set(entries);
  for (const name of reached) {
    const code = readFileSync(join(outdir, name), 'utf8');
    for (const path of paths)
      if (code.includes(`"./${basename(path)}"`)) reached.add(basename(path));
  }
  for (const path of paths) if (!reached.has(basename(path))) rmSync(path);
}
