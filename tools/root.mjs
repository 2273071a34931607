import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

export function readJson(pathFromRoot) {
  return JSON.parse(readFileSync(join(ROOT, pathFromRoot), 'utf8'));
}
