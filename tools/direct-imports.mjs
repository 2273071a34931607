// When it splits a bundle, esbuild gives whoever imports one name from a library's index every module of that
// library which any command uses. This plugin points each import at the module that exports the name.
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { ROOT } from './root.mjs';

const IMPORT = /^import \{([^}]*)\} from '@aegis\/(protocol|policy|sdk|verifier|cell)';$/gm;
const RE_EXPORT = /^export (\*|\{[^}]*\}) from '([^']+)';$/gm;

export function directImports() {
  const libraries = new Map();
  const homesIn = (library) =>
    libraries.get(library) ?? libraries.set(library, homesOfExports(library)).get(library);
  return {
    name: 'direct-imports',
    setup: ({ onLoad }) =>
      onLoad({ filter: /[\\/]libs[\\/].*\.ts$/ }, async ({ path }) => {
        let contents = await readFile(path, 'utf8');
        for (const [statement, list, library] of contents.matchAll(IMPORT)) {
          const homes = await homesIn(library);
          const imports = valuesIn(list).map((item) => {
            const home = homes.get(item.split(' ')[0]) ?? `@aegis/${library}`;
            return `import { ${item} } from ${JSON.stringify(home)};`;
          });
          contents = contents.replace(statement, () => imports.join(' '));
        }
        return { contents, loader: 'ts' };
      }),
  };
}

/** By name, the module that a library's index takes it from. */
async function homesOfExports(library) {
  const index = join(ROOT, 'libs', library, 'src/index.ts');
  const homes = new Map();
  const whole = [];
  for (const [, list, from] of (await readFile(index, 'utf8')).matchAll(RE_EXPORT)) {
    const home = from.startsWith('.') ? join(dirname(index), from) : from;
    if (list === '*') whole.push(home);
    else for (const name of valuesIn(list.slice(1, -1))) homes.set(name, home);
  }
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: whole,
    format: 'esm',
    outdir: '.cache',
    write: false,
    metafile: true,
  });
  for (const { entryPoint, exports } of Object.values(metafile.outputs))
    for (const name of exports) homes.set(name, join(ROOT, entryPoint));
  return homes;
}

function valuesIn(list) {
  return list
    .split(',')
    .map((item) => item.trim())
    .filter((item) => item !== '' && !item.startsWith('type '));
}
