import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { cellPaths } from '@aegis/cell';
import { readProfile } from '@aegis/sdk';
import { Fleet } from './fleet.ts';

const ROOT = fileURLToPath(new URL('../../', import.meta.url));

/** Makes a cell whose history holds made-up releases, and leaves it stopped. */
export async function fillHistory(dir: string, releases: number): Promise<void> {
  const empty = await Fleet.start(dir, 1);
  await empty.admin.past.releases().finally(() => empty.stop());
  const { trust } = await readProfile(dir, 'admin');
  const filling = [cellPaths(dir).serviceDir('history'), trust.cell, String(releases)];
  execFileSync(
    process.execPath,
    ['tools/run.mjs', 'services/history/testing/fill.ts', ...filling],
    { cwd: ROOT },
  );
}
