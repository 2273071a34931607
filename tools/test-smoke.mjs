// Runs one release through the built checkout, under whichever Node runs this file.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from './root.mjs';
import { smokeTest } from './smoke.mjs';

const scratch = mkdtempSync(join(tmpdir(), 'aegis-smoke-'));
try {
  smokeTest([process.execPath, join(ROOT, 'dist/aegis.js')], scratch);
  console.log(`A release was permitted on Node ${process.version}.`);
} finally {
  rmSync(scratch, { recursive: true });
}
