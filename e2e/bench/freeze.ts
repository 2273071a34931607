import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Fleet } from './fleet.ts';
import { measure } from './load.ts';
import { releaseWithToken } from './release.ts';
import type { Suite } from './suite.ts';

const AGENTS = 100;
const IN_FLIGHT = 10_000;
const FREEZES = 10;
const OPERATOR = fileURLToPath(new URL('../../e2e/bench/freeze-operator.mjs', import.meta.url));

/** How soon a freeze is in force while far more is asked than the gate admits at once. */
export const freeze: Suite = async ({ dir }) => {
  const fleet = await Fleet.start(dir, AGENTS);
  try {
    const release = releaseWithToken(await fleet.connect('nats'));
    await measure(256, 3, release);
    const [calls_meanwhile, { stdout }] = await Promise.all([
      measure(IN_FLIGHT, FREEZES + 4, (worker) => release(worker).catch(() => undefined)),
      promisify(execFile)(process.execPath, [OPERATOR, dir, String(FREEZES)]),
    ]);
    return {
      in_flight: IN_FLIGHT,
      recorded_after_ms: JSON.parse(stdout) as number[],
      calls_meanwhile,
    };
  } finally {
    await fleet.stop();
  }
};
