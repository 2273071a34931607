// Builds dist/: one bundle a service, the command line, the SDK and the console.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { filesUnder, unlessFresh } from './fresh.mjs';
import { ROOT } from './root.mjs';

// Inlines constants, which the verifier would otherwise load as variables for every byte.
const INLINED = { minifySyntax: true };

const CONSOLE_SOURCES = ['console', 'display', 'sdk', 'protocol', 'policy', 'evidence'];

await Promise.all([
  unlessFresh('bundles', buildBundles),
  unlessFresh('console', async () => (await import('./console.mjs')).buildConsole(), [
    ...CONSOLE_SOURCES.map((name) => `libs/${name}/src`),
    'tools',
  ]),
]);

async function buildBundles() {
  const { bundle } = await import('./bundle.mjs');
  const { directImports } = await import('./direct-imports.mjs');
  console.error('Building…');
  const results = await Promise.allSettled(targets(directImports).map(bundle));
  const failure = results.find(({ status }) => status === 'rejected')?.reason;
  if (failure?.errors) process.exit(1); // esbuild has printed them
  if (failure) throw failure;
  const outputs = results.flatMap(({ value }) => value);
  removeBundlesOtherThan(outputs);
  return outputs;
}

function targets(directImports) {
  const services = readdirSync(join(ROOT, 'services'))
    .map((name) => ({ in: `services/${name}/src/main.ts`, out: `services/${name}` }))
    .filter((entry) => existsSync(join(ROOT, entry.in)));
  return [
    ...services.map((entry) => ({ entryPoints: [entry], outdir: 'dist' })),
    { entryPoints: { sdk: 'libs/sdk/src/index.ts' }, outdir: 'dist' },
    { entryPoints: { 'verify-worker': 'libs/verifier/src/worker.ts' }, outdir: 'dist', ...INLINED },
    // Chunks sit beside aegis.js, so import.meta.url names dist/ in every one of them.
    {
      entryPoints: { aegis: 'libs/cli/src/main.ts' },
      outdir: 'dist',
      splitting: true,
      chunkNames: 'cli-[name]-[hash]',
      plugins: [directImports()],
      ...INLINED,
    },
  ];
}

function removeBundlesOtherThan(outputs) {
  for (const path of filesUnder('dist')) {
    if (path.endsWith('.js') && !outputs.includes(path)) rmSync(path);
  }
}
