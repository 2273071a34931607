// Usage: node tools/run.mjs services/history/testing/fill.ts SERVICE_DIR CELL_ID COUNT
// Adds made-up releases to a stopped cell's history, through the service's own backlog and loader.
import { hash } from 'node:crypto';
import { join } from 'node:path';
import { DiskStore } from '@aegis/ledger';
import type { Release } from '@aegis/protocol';
import { Backlog } from '../src/backlog.ts';
import { Loader } from '../src/loader.ts';
import { releaseRow, sqlTime } from '../src/rows.ts';

/** What five seconds bring at 1,000 releases a second. */
const BATCH = 5000;

const [dir, cell, countText] = process.argv.slice(2) as [string, string, string];
const count = Number(countText);
const store = new DiskStore(join(dir, 'index'));
const backlog = new Backlog(store);
const loader = new Loader({ dir: join(dir, 'clickhouse') }, cell, backlog);
const startMs = Date.now() - count;

for (let first = 0; first < count; first += BATCH) {
  const rows = Array.from({ length: Math.min(BATCH, count - first) }, (_, at) => row(first + at));
  backlog.add('ended_releases', 0, sqlTime(startMs + first), rows);
  await loader.load();
}
await store.snapshot();
await Promise.all([store.close(), loader.close()]);

function row(index: number): unknown[] {
  const isDenied = index % 53 === 0;
  const release = {
    id: hash('md5', String(index)),
    origin: { agent: index === 7 ? 'rare' : `agent-${index % 100}`, recordedMs: startMs + index },
    request: {
      action: ['deploy', 'scale', 'restart'][index % 3],
      resource: `dev/team-${index % 41}/service-${index % 997}`,
      params: { version: index, region: 'eu-west-1' },
      credential: 'demo-token',
    },
    verdicts: [
      { lens: 'policy', vote: 'approve', reasons: ['rule dev'] },
      { lens: 'limits', vote: isDenied ? 'deny' : 'approve', reasons: [] },
      { lens: 'risk', vote: 'approve', reasons: [] },
    ],
    votes: [],
  };
  return releaseRow(release as unknown as Release, {
    outcome: isDenied ? 'denied' : 'permitted',
    reasons: isDenied ? ['limits: over budget'] : [],
    policy: 0,
  });
}
