import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { defaultExclude, defineConfig } from 'vitest/config';

const fromRoot = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

// Vite's own tsconfig lookup skips files that tsconfig.json excludes, and tests are among those.
const paths: Record<string, [string]> = JSON.parse(
  readFileSync(fromRoot('tsconfig.base.json'), 'utf8'),
).compilerOptions.paths;
const alias = Object.entries(paths).map(([name, [path]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: fromRoot(path),
}));

// These need more than Node, so `npm test` leaves them to `npm run test:peers`.
const PEER_TESTS = '{libs,services,examples,e2e}/**/*.peer.test.ts';
// A process can have only one chDB folder open, so each of these files gets its own.
const CHDB_TESTS = 'services/history/**/*.test.ts';
const exclude = [...defaultExclude, PEER_TESTS];

export default defineConfig({
  resolve: { alias },
  ssr: { resolve: { conditions: ['node-addons', 'node'] } },
  oxc: { decorator: { legacy: true } },
  test: {
    // Loading the libraries anew for each file took longer than most files' tests.
    isolate: false,
    // A cell is a dozen processes, so more at once would only slow each other.
    maxWorkers: 2,
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['{libs,services,examples}/**/*.test.ts'],
          exclude: [...exclude, CHDB_TESTS],
          testTimeout: 30_000,
          hookTimeout: 30_000,
        },
      },
      {
        extends: true,
        test: {
          name: 'chdb',
          include: [CHDB_TESTS],
          exclude,
          isolate: true,
          testTimeout: 30_000,
          hookTimeout: 30_000,
        },
      },
      {
        // Mostly whole cells from dist/, after the unit tests.
        extends: true,
        test: {
          name: 'e2e',
          include: ['e2e/**/*.test.ts'],
          exclude,
          sequence: { groupOrder: 1 },
          testTimeout: 180_000,
          hookTimeout: 120_000,
        },
      },
      {
        extends: true,
        test: {
          name: 'peers',
          include: [PEER_TESTS],
          sequence: { groupOrder: 2 },
          testTimeout: 180_000,
          hookTimeout: 600_000,
        },
      },
    ],
    globalSetup: 'tools/test-setup.ts',
  },
});
