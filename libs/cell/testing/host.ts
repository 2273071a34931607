// A supervisor in a process of its own, for tests that signal it: host DIR DIST_DIR.
import { CellError, startCell } from '../src/index.ts';

const [dir = '', distDir = ''] = process.argv.slice(2);
try {
  await startCell(dir, { distDir, onProgress: console.log });
  console.log('ready');
} catch (error) {
  console.log(error instanceof CellError ? error.code : error);
}
