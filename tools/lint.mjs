// Nx's boundary rule passes in silence until the project graph is built. So this builds the graph,
// proves that forbidden imports fail, and only then lints.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ESLint } from 'eslint';
import { createProjectGraphAsync } from 'nx/src/project-graph/project-graph.js';
import tseslint from 'typescript-eslint';
import { ROOT } from './root.mjs';

const BOUNDARIES = '@nx/enforce-module-boundaries';
const FORBIDDEN = [
  ['libs/evidence', '@aegis/policy', BOUNDARIES],
  ['libs/evidence', 'node:fs', 'no-restricted-imports'],
  ['libs/protocol', '@aegis/ledger', BOUNDARIES],
  ['libs/sdk', '@aegis/ledger', BOUNDARIES],
  ['libs/sdk', '@nestjs/core', BOUNDARIES],
  ['libs/sdk', 'lmdb', BOUNDARIES],
  ['libs/cell', '@aegis/sdk', BOUNDARIES],
  ['services/quorum', '@aegis/cell', BOUNDARIES],
  ['services/quorum', '../../custody/src/main.ts', BOUNDARIES],
];

const problems = [...untaggedFolders(await createProjectGraphAsync()), ...(await unenforced())];
for (const problem of problems) console.error(problem);

const eslint = new ESLint({ cwd: ROOT });
const paths = process.argv.slice(2);
const results = await eslint.lintFiles(paths.length > 0 ? paths : '.');
process.stdout.write(await (await eslint.loadFormatter()).format(results));
process.exit(problems.length > 0 || results.some(({ messages }) => messages.length > 0) ? 1 : 0);

/** The rule skips a folder that is no Nx project. */
function untaggedFolders(graph) {
  const roots = Object.values(graph.nodes).map(({ data }) => data.root);
  return ['libs', 'services']
    .flatMap((parent) => readdirSync(join(ROOT, parent)).map((name) => `${parent}/${name}`))
    .filter((folder) => !roots.includes(folder) && !folder.includes('/.'))
    .map((folder) => `${folder} needs a project.json with a layer tag.`);
}

async function unenforced() {
  // The probes are not on disk, so TypeScript knows nothing of them.
  const untyped = new ESLint({ cwd: ROOT, overrideConfig: tseslint.configs.disableTypeChecked });
  const missed = [];
  for (const [project, target, rule] of FORBIDDEN) {
    const filePath = `${project}/src/probe.ts`;
    const [{ messages }] = await untyped.lintText(`import '${target}';\n`, { filePath });
    if (!messages.some(({ ruleId }) => ruleId === rule)) {
      missed.push(`Lint failed to stop ${project} from importing ${target}.`);
    }
  }
  return missed;
}
