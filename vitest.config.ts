import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const fromRoot = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

// Vite's own tsconfig lookup skips files that tsconfig.json excludes, and tests are among those.
const paths: Record<string, [string]> = JSON.parse(
  readFileSync(fromRoot('tsconfig.base.json'), 'utf8'),
).compilerOptions.paths;
const alias = Object.entries(paths).map(([name, [path]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: fromRoot(path),
}));

export default defineConfig({
  resolve: { alias },
  ssr: { resolve: { conditions: ['node-addons', 'node'] } },
  oxc: { decorator: { legacy: true } },
  test: { include: ['{libs,services}/**/*.test.ts'] },
});
