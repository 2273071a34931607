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
  test: {
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['{libs,services,examples}/**/*.test.ts'],
          testTimeout: 30_000,
          hookTimeout: 30_000,
        },
      },
      {
        // Whole cells from dist/, one file at a time, after the unit tests.
        extends: true,
        test: {
          name: 'e2e',
          include: ['e2e/**/*.test.ts'],
          fileParallelism: false,
          sequence: { groupOrder: 1 },
          testTimeout: 180_000,
          hookTimeout: 120_000,
        },
      },
    ],
    globalSetup: 'tools/test-setup.ts',
  },
});
