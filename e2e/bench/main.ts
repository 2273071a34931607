// Usage: npm run bench -- [SUITE…] [--json] [--seconds N] [--rounds N] [--revisions N] [--events N]
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { audit } from './audit.ts';
import { consoleSuite } from './console.ts';
import { freeze } from './freeze.ts';
import { gateway } from './gateway.ts';
import { history } from './history.ts';
import { record } from './record.ts';
import { release } from './release.ts';
import { rollback } from './rollback.ts';
import type { Suite } from './suite.ts';
import { tether } from './tether.ts';
import { verify } from './verify.ts';

const SUITES = new Map<string, Suite>(
  Object.entries({
    release,
    record,
    tether,
    freeze,
    rollback,
    verify,
    audit,
    history,
    gateway,
    console: consoleSuite,
  }),
);
// Not the system's temporary folder, which may be in memory, where a sync costs nothing.
const SCRATCH = fileURLToPath(new URL('../../.cache', import.meta.url));

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    json: { type: 'boolean', default: false },
    seconds: { type: 'string', default: '10' },
    rounds: { type: 'string', default: '3' },
    events: { type: 'string', default: '1000000' },
    revisions: { type: 'string', default: '1000000' },
  },
});
const [seconds, rounds, revisions, events] = [
  Number(values.seconds),
  Number(values.rounds),
  Number(values.revisions),
  Number(values.events),
];
const names = positionals.length > 0 ? positionals : ['release'];
if (
  !names.every((name) => SUITES.has(name)) ||
  !(seconds > 0 && rounds >= 1 && revisions >= 1 && events >= 1)
) {
  console.error(
    `The suites are ${[...SUITES.keys()].join(', ')}; --seconds, --rounds, --revisions and --events take positive numbers.`,
  );
  process.exit(2);
}

const results: Record<string, object> = {};
mkdirSync(SCRATCH, { recursive: true });
for (const [name, suite] of SUITES) {
  if (!names.includes(name)) continue;
  const dir = mkdtempSync(join(SCRATCH, 'bench-'));
  try {
    results[name] = await suite({
      dir,
      seconds,
      rounds,
      revisions,
      events,
      progress: (line) => console.error(`${name}: ${line}`),
    });
  } finally {
    rmSync(dir, { recursive: true });
  }
}

if (values.json)
  console.log(JSON.stringify(names.length === 1 ? Object.values(results)[0] : results));
else console.dir(results, { depth: null, breakLength: 100 });
