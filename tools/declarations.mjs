// Usage: node tools/declarations.mjs [ENTRY OUTPUT]. Writes a library's types (by default the SDK's) as one
// file, since users install none of the packages that it bundles.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { rollup } from 'rollup';
import { dts } from 'rollup-plugin-dts';
import { ROOT, readJson } from './root.mjs';

const [entry = 'libs/sdk/src/index.ts', output = join(ROOT, 'dist/sdk.d.ts')] =
  process.argv.slice(2);

mkdirSync(join(ROOT, '.cache'), { recursive: true });
const workDir = mkdtempSync(join(ROOT, '.cache/declarations-'));
try {
  emitDeclarations();
  await mergeDeclarations();
} finally {
  rmSync(workDir, { recursive: true });
}

function emitDeclarations() {
  const config = {
    extends: join(ROOT, 'tsconfig.base.json'),
    files: [join(ROOT, entry)],
    compilerOptions: {
      noEmit: false,
      declaration: true,
      emitDeclarationOnly: true,
      rootDir: ROOT,
      outDir: workDir,
    },
  };
  writeFileSync(join(workDir, 'tsconfig.json'), JSON.stringify(config));
  execFileSync(join(ROOT, 'node_modules/.bin/tsc'), ['-p', workDir], {
    stdio: ['ignore', process.stderr, process.stderr],
  });
}

async function mergeDeclarations() {
  const { paths } = readJson('tsconfig.base.json').compilerOptions;
  const sources = {
    ...paths,
    '#primitives': [readJson('package.json').imports['#primitives'].default],
  };
  const emitted = (source) => join(workDir, source.replace(/\.ts$/, '.d.ts'));
  const ownLibraries = {
    name: 'own-libraries',
    resolveId: (id) => (Object.hasOwn(sources, id) ? emitted(sources[id][0]) : null),
  };
  const merged = await rollup({
    input: emitted(entry),
    external: (id) => isBuiltin(id),
    treeshake: { moduleSideEffects: false },
    plugins: [ownLibraries, dts({ respectExternal: true })],
    onwarn: (warning) => {
      if (warning.code === 'UNRESOLVED_IMPORT') throw new Error(warning.message);
    },
  });
  await merged.write({ file: output, format: 'es' });
}
