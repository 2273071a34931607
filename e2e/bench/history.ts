import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { cellStatus } from '@aegis/cell';
import { type ReleaseFilter } from '@aegis/sdk';
import { fillHistory } from './fill-history.ts';
import { Fleet } from './fleet.ts';
import { measure, quantile, round } from './load.ts';
import { releaseWithToken } from './release.ts';
import type { Suite } from './suite.ts';

const ROOT = fileURLToPath(new URL('../../', import.meta.url));
const REPEATS = 7;
const IN_FLIGHT = 256;
/** Linux counts CPU time in hundredths of a second. */
const TICK_US = 10_000;
const IDLE_SECONDS = 10;

const QUERIES = {
  outcomes_over_time:
    'SELECT toStartOfMinute(at) AS minute, outcome, count() FROM releases GROUP BY ALL ORDER BY minute',
  lenses_disagree:
    "SELECT verdicts, count() FROM releases WHERE verdicts['limits'] != verdicts['policy'] GROUP BY ALL",
};

/** Filters over a long history, and what the service costs while releases flow. */
export const history: Suite = async ({ dir, revisions: releases, seconds, progress }) => {
  progress(`writing ${releases} releases`);
  await fillHistory(dir, releases);

  const fleet = await Fleet.start(dir, 20);
  try {
    const { past } = fleet.admin;
    const { through } = await past.releases();
    if (through < releases) throw new Error(`history holds only ${through} releases`);
    const filters: Record<string, object> = {};
    for (const [name, filter] of Object.entries(filtersOver(releases))) {
      filters[name] = {
        found: (await past.releases({ ...filter, limit: 50 })).releases.length,
        sdk_ms: await medianMs(() => past.releases({ ...filter, limit: 50 })),
        process_ms: await medianMs(() =>
          node('dist/aegis.js', '--dir', dir, 'log', ...flagsOf(filter)),
        ),
      };
    }
    const sql_ms: Record<string, number> = {};
    for (const [name, query] of Object.entries(QUERIES))
      sql_ms[name] = await medianMs(() => past.sql(query));
    return {
      releases,
      filled: "through the service's own row writer, not through the gate",
      filters,
      sql_ms,
      cost: await costOf(fleet, seconds),
    };
  } finally {
    await fleet.stop();
  }
};

function filtersOver(releases: number): Record<string, ReleaseFilter> {
  const middleMs = Date.now() - releases / 2;
  return {
    none: {},
    agent: { agent: 'agent-42' },
    rare_agent: { agent: 'rare' },
    unknown_agent: { agent: 'nobody' },
    resource: { resource: 'dev/team-3/service-500' },
    unknown_resource: { resource: 'dev/team' },
    unseen_outcome: { outcome: 'expired' },
    time: { since_ms: middleMs - releases / 10, until_ms: middleMs },
    combined: { agent: 'agent-42', action: 'scale', resource: 'dev/team-3', outcome: 'denied' },
  };
}

function flagsOf(filter: ReleaseFilter): string[] {
  return Object.entries(filter).flatMap(([name, value]) => [
    `--${name.replace('_ms', '')}`,
    typeof value === 'number' ? new Date(value).toISOString() : value,
  ]);
}

/** Of the whole process, ClickHouse's threads included, with releases that do pass the gate. */
async function costOf(fleet: Fleet, seconds: number): Promise<object> {
  const { pid } =
    (await cellStatus(fleet.dir))?.services.find(({ name }) => name === 'history') ?? {};
  const read = (file: string): string => readFileSync(`/proc/${pid ?? 0}/${file}`, 'utf8');
  const cpuUs = (): number => {
    const [user, system] = read('stat').split(') ')[1]?.split(' ').slice(11) ?? [];
    return (Number(user) + Number(system)) * TICK_US;
  };
  const ended = async (): Promise<number> =>
    (await fleet.admin.past.releases({ limit: 1 })).through;
  const call = releaseWithToken(await fleet.connect('nats'));
  await measure(IN_FLIGHT, seconds, call);
  const [before, startUs] = [await ended(), cpuUs()];
  const { per_second } = await measure(IN_FLIGHT, seconds, call);
  const count = (await ended()) - before;
  const busyUs = cpuUs();
  await sleep(IDLE_SECONDS * 1000);
  return {
    per_second,
    cpu_us_a_release: Math.round((busyUs - startUs) / count),
    idle_percent_of_a_core: round((cpuUs() - busyUs) / (IDLE_SECONDS * 10_000)),
    private_mb: Math.round(Number(/RssAnon:\s*(\d+)/.exec(read('status'))?.[1]) / 1024),
  };
}

async function medianMs(task: () => Promise<unknown>): Promise<number> {
  const timesMs: number[] = [];
  while (timesMs.length < REPEATS) {
    const startMs = performance.now();
    await task();
    timesMs.push(performance.now() - startMs);
  }
  return round(quantile(timesMs, 0.5));
}

function node(script: string, ...words: string[]): Promise<unknown> {
  return promisify(execFile)(process.execPath, [join(ROOT, script), ...words], { cwd: ROOT });
}
