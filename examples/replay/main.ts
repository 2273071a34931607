// Usage: npm run example:replay -- [ARCHIVE]
import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { startCell } from '@aegis/cell';
import { connect } from '@aegis/sdk';
import { readRuns, type Run } from './logs.ts';
import { addAgent, replay, type Counts } from './replay.ts';

const ROOT = fileURLToPath(new URL('../../', import.meta.url));
const DEFAULT_ARCHIVE = join(ROOT, '../shared/data/dfah/replay-logs.tar.gz');
/** What policy.yaml is meant to deny. Stated apart from it, so that the comparison can fail. */
const DENIED_TOOL = 'get_customer_profile';

interface Row {
  model: string;
  gate: Counts;
  logs: Counts;
}

const scratch = await mkdtemp(join(tmpdir(), 'aegis-replay-'));
try {
  // npm runs a script from the repository's root, and says in INIT_CWD where the user was.
  const archive = resolve(process.env.INIT_CWD ?? '', process.argv[2] ?? DEFAULT_ARCHIVE);
  if (!existsSync(archive)) throw new Error(`${archive} is missing: see examples/replay/README.md`);
  const runs = await readRuns(archive, join(scratch, 'logs'));
  process.exitCode = printComparison(await replayInCell(join(scratch, 'cell'), runs)) ? 0 : 1;
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 2;
} finally {
  await rm(scratch, { recursive: true });
}
// After a failure, other agents may still be retrying.
process.exit();

async function replayInCell(dir: string, runs: Map<string, Run[]>): Promise<Row[]> {
  const cell = await startCell(dir, { distDir: join(ROOT, 'dist') });
  // Ctrl-C stops the cell.
  const interrupted = cell.stopped.then(() => Promise.reject(new Error('Interrupted.')));
  try {
    return await Promise.race([replayAll(dir, cell.url, runs), interrupted]);
  } finally {
    await cell.stop();
  }
}

async function replayAll(dir: string, url: string, runs: Map<string, Run[]>): Promise<Row[]> {
  const admin = await connect({ dir, agent: 'admin', transport: 'http' });
  const source = await readFile(join(ROOT, 'examples/replay/policy.yaml'), 'utf8');
  await admin.release({ action: 'configure', resource: 'aegis/policy', set: { source } });
  const agents = await Promise.all([...runs.keys()].map((model) => addAgent(admin, url, model)));
  await admin.close();

  console.error(`Replaying the tool calls of ${agents.length} models…`);
  const startMs = performance.now();
  const rows = await Promise.all(
    agents.map(async (profile) => {
      const own = runs.get(profile.agent) ?? [];
      return { model: profile.agent, gate: await replay(profile, own), logs: countLogs(own) };
    }),
  );
  console.error(`Done in ${((performance.now() - startMs) / 1000).toFixed(1)} s.\n`);
  return rows;
}

function countLogs(runs: Run[]): Counts {
  const tools = runs.flatMap((run) => run.tool_sequence);
  const denied = tools.filter((tool) => tool === DENIED_TOOL).length;
  return { permitted: tools.length - denied, denied };
}

/** True if the gate's counts are those of the logs. */
function printComparison(rows: Row[]): boolean {
  const width = Math.max(...rows.map(({ model }) => model.length), 'model'.length);
  const print = (name: string, cells: (string | number)[]): void =>
    console.log(name.padEnd(width) + cells.map((cell) => String(cell).padStart(11)).join(''));
  const columns: ((row: Row) => number)[] = [
    ({ gate }) => gate.permitted,
    ({ logs }) => logs.permitted,
    ({ gate }) => gate.denied,
    ({ logs }) => logs.denied,
  ];
  const totalsOf = (some: Row[]): number[] =>
    columns.map((column) => some.reduce((sum, row) => sum + column(row), 0));
  print('model', ['permitted', 'in logs', 'denied', 'in logs']);
  for (const row of rows) print(row.model, totalsOf([row]));
  print('total', totalsOf(rows));

  const differing = rows
    .filter(({ gate, logs }) => gate.permitted !== logs.permitted || gate.denied !== logs.denied)
    .map(({ model }) => model);
  console.log(
    differing.length === 0
      ? `\nThe counts match the logs: the gate denied ${DENIED_TOOL}, and permitted the rest.`
      : `\nThe counts differ from the logs for ${differing.join(', ')}.`,
  );
  return differing.length === 0;
}
