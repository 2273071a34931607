import { execFile } from 'node:child_process';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { cellPaths } from '@aegis/cell';
import type { AuditReport } from '@aegis/verifier/export';
import { Fleet } from './fleet.ts';
import { measure, round } from './load.ts';
import type { Suite } from './suite.ts';

const AEGIS = fileURLToPath(new URL('../../dist/aegis.js', import.meta.url));
const AGENTS = 8;
const IN_FLIGHT = 256;
const REPORT_USAGE = `process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())));`;

interface Run {
  stdout: string;
  cost: { seconds: number; cpu_seconds: number; peak_mb: number };
}

/** Loads a cell with leased releases, then exports its ledger, and verifies and audits that with the cell stopped. */
export const audit: Suite = async ({ dir, seconds, progress }) => {
  const file = join(dir, 'ledger.jsonl');
  const hook = join(dir, 'report-usage.cjs');
  const fleet = await Fleet.start(dir, AGENTS);
  writeFileSync(hook, REPORT_USAGE);
  const { written, exported } = await writeAndExport(fleet, seconds, hook, file).finally(() =>
    fleet.stop(),
  );
  progress(`${written} releases a second written`);

  const trust = ['--trust', cellPaths(dir).trustFile];
  const verified = await aegis(hook, 'verify', file, ...trust);
  const audited = await aegis(hook, 'audit', file, ...trust);
  const { recomputed, coverage } = JSON.parse(audited.stdout) as AuditReport;
  const audited_per_second = Math.round((recomputed.permits ?? 0) / audited.cost.seconds);
  return {
    releases: recomputed.permits,
    messages: coverage?.to,
    export_mb: round(statSync(file).size / 1e6),
    written_per_second: written,
    audited_per_second,
    ratio: round(audited_per_second / written),
    export: exported.cost,
    verify: verified.cost,
    audit: audited.cost,
  };
};

async function writeAndExport(
  fleet: Fleet,
  seconds: number,
  hook: string,
  file: string,
): Promise<{ written: number; exported: Run }> {
  const clientFor = await fleet.connect('nats');
  const { per_second } = await measure(IN_FLIGHT, seconds, (worker) =>
    clientFor(worker).release({
      action: 'deploy',
      resource: `dev/service-${worker % AGENTS}`,
      credential: 'demo-token',
    }),
  );
  return {
    written: per_second,
    exported: await aegis(hook, 'export', '--dir', fleet.dir, '-o', file),
  };
}

/** A whole process. One that finds anything wrong exits with 1, which ends the benchmark. */
async function aegis(hook: string, ...args: string[]): Promise<Run> {
  const startMs = performance.now();
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [
    '--require',
    hook,
    AEGIS,
    '--json',
    ...args,
  ]);
  const seconds = round((performance.now() - startMs) / 1000);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(
    stderr.trim().split('\n').at(-1) ?? '',
  ) as NodeJS.ResourceUsage;
  return {
    stdout,
    cost: {
      seconds,
      cpu_seconds: round((userCPUTime + systemCPUTime) / 1e6),
      peak_mb: Math.round(maxRSS / 1024),
    },
  };
}
