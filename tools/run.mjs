// Usage: node tools/run.mjs ENTRY.ts [ARGS…]. Sets up, bundles ENTRY as the product is, and runs it.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from './root.mjs';

await import('./setup.mjs');
const { bundle } = await import('./bundle.mjs');

const [entry, ...args] = process.argv.slice(2);
// As deep as its source (e2e/bench/main.ts becomes .cache/e2e-bench/main.js), so that paths
// from import.meta.url to the repository's root hold in both.
const outdir = join(ROOT, '.cache', entry.split('/').slice(0, -1).join('-'));
const [program] = await bundle({ entryPoints: [entry], outdir });
process.argv = [process.execPath, program, ...args];
await import(pathToFileURL(program).href);
