import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT, readJson } from './root.mjs';

// Nothing that Node runs imports the console.
const LIBRARIES = readdirSync(join(ROOT, 'libs'), { withFileTypes: true })
  .filter((entry) => entry.isDirectory() && entry.name !== 'console')
  .map(({ name }) => `libs/${name}`);
const SOURCE_FOLDERS = [...LIBRARIES, 'services', 'tools'];
const CONFIG_FILES = ['package.json', 'package-lock.json', 'tsconfig.base.json'];

/** Runs `make`, which returns the files it wrote, unless they exist and no source in `folders` has changed. */
export async function unlessFresh(step, make, folders = SOURCE_FOLDERS) {
  const stampName = `.cache/${step}.json`;
  const stampFile = join(ROOT, stampName);
  const sources = fingerprintSources(folders);
  if (existsSync(stampFile)) {
    const stamp = readJson(stampName);
    if (stamp.sources === sources && stamp.outputs.every(existsSync)) return;
  }
  rmSync(stampFile, { force: true });
  const outputs = await make();
  mkdirSync(dirname(stampFile), { recursive: true });
  writeFileSync(stampFile, JSON.stringify({ sources, outputs }));
}

export function filesUnder(folder) {
  const path = join(ROOT, folder);
  return readdirSync(path, { recursive: true }).map((name) => join(path, name));
}

function fingerprintSources(folders) {
  const lines = [...folders.flatMap(filesUnder), ...CONFIG_FILES.map((f) => join(ROOT, f))]
    .filter((path) => !path.endsWith('.test.ts'))
    .map((path) => [path, statSync(path)])
    .filter(([, stat]) => stat.isFile())
    .map(([path, stat]) => `${path} ${stat.size} ${stat.mtimeMs}`);
  return hash('sha256', lines.sort().join('\n'));
}
