import * as fs from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '@aegis/evidence';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ROOT, run, TestCell, times } from './support/cell.ts';

const HOSTILE = '<script>alert(1)</script>\u001b[31m\u202e';
const cell = new TestCell();
const path = (name: string) => join(cell.paths.dir, name);
const read = (name: string) => fs.readFileSync(path(name), 'utf8');
let release: string;

/** Runs in the cell's folder, and requires this exit code. */
async function say(code: number, words: string, ...args: string[]): Promise<string> {
  const argv = [join(ROOT, 'dist/aegis.js'), '--dir', '.', ...words.split(' '), ...args];
  const result = await run(process.execPath, argv, { cwd: cell.paths.dir }).catch((error) => error);
  expect(result.code ?? 0, `${words}\n${result.stdout}${result.stderr}`).toBe(code);
  return result.stdout;
}

const aegis = async (code: number, words: string, ...args: string[]) =>
  JSON.parse(await say(code, `--json ${words}`, ...args));

beforeAll(async () => {
  await cell.up();
  const agent = await cell.connect(await cell.enrol('fleet'));
  const load = times(200, (index) =>
    agent.release({
      action: 'deploy',
      resource: `dev/web-${index % 5}`,
      set: { index },
      credential: 'demo-token',
    }),
  );
  await cell.untilReady(await cell.signal('signer-aegis', 'SIGKILL'));
  await load;
  ({ id: release } = await aegis(
    3,
    'release deploy prod/web --wait 0 --params',
    JSON.stringify({ note: HOSTILE }),
  ));
  await aegis(0, `approve ${release}`);
  await aegis(0, 'keygen -o auditor');
});

afterAll(() => cell.remove());

test('a live cell that crashed under load audits clean, to the state that it serves', async () => {
  expect(await aegis(0, 'audit')).toMatchObject({
    result: 'clean',
    recomputed: { permits: 202, leases: 200 },
    coverage: { state_hash: (await cell.admin.state()).hash },
  });
});

test('an export verifies however it was saved, and names the event that was changed', async () => {
  await aegis(0, 'export -o ledger.jsonl');
  const lines = read('ledger.jsonl').trimEnd().split('\n');
  const pretty = lines.map((line) => JSON.stringify(JSON.parse(line), null, 2)).join('\n\n');
  fs.writeFileSync(path('pretty.json'), `\uFEFF${pretty.replaceAll('\n', '\r\n')}`);
  expect(await aegis(0, 'verify pretty.json --trust trust.json')).toEqual(
    await aegis(0, 'verify ledger.jsonl --trust trust.json'),
  );

  fs.writeFileSync(
    path('changed.jsonl'),
    read('ledger.jsonl').replace('aegis/agents/fleet', 'aegis/agents/thief'),
  );
  expect(await aegis(1, 'verify changed.jsonl --trust trust.json')).toMatchObject({
    check: 'chain',
    seq_number: 1,
    sequence: expect.any(Number),
    writer: 'capture',
    message: expect.stringMatching(/^message \d+ \(capture\)/),
  });
});

test("a withheld export verifies and cannot be audited, and an agent's bundle is found complete", async () => {
  await aegis(0, 'export --agent demo --from 2020-01-01 -o demo.json');
  await aegis(0, 'export --withhold -o withheld.jsonl');
  expect((await aegis(0, 'verify withheld.jsonl --trust trust.json')).withheld).toBeGreaterThan(0);
  expect((await aegis(1, 'audit withheld.jsonl --trust trust.json')).result).toBe('incomplete');
  expect((await aegis(0, 'audit --bundle demo.json')).checked.at(-1)).toContain('bundle of demo');
});

test("a dossier reads as a timeline, with agents' text as text", async () => {
  await aegis(0, `export --release ${release} -o dossier.jsonl`);
  const shown = await say(0, 'verify dossier.jsonl --trust trust.json');
  expect(shown).toMatch(
    /demo asks to do deploy on prod\/web[^]*admin votes approve[^]*Cortex key[^]*permits it/,
  );
  expect(shown).toContain('\\u001b[31m\\u202e');
  expect(read('dossier.jsonl')).not.toContain('dev/web-');
});

test('signed reports follow on from range to range, with procedures and findings', async () => {
  const first = await aegis(0, 'export -o first.jsonl');
  const { saved } = await aegis(
    0,
    'audit first.jsonl --trust trust.json --key auditor.key -o first',
  );
  expect(saved.sha256).toBe(sha256(read('first.json')));
  await cell.admin.evidence.file({
    type: 'finding',
    against: { type: 'report', id: saved.sha256 },
    text: HOSTILE,
  });
  const { id } = await aegis(3, 'release deploy prod/api --wait 0');
  await aegis(0, `approve ${id}`);

  const second = await aegis(0, `export --from ${first.to + 1} -o second.jsonl`);
  fs.writeFileSync(path('held.txt'), second.checkpoint);
  expect(
    (await aegis(1, 'verify first.jsonl --trust trust.json --checkpoint held.txt')).check,
  ).toBe('certificate');
  expect(await say(0, 'verify second.jsonl --trust trust.json --checkpoint held.txt')).toContain(
    "exporter's word",
  );
  const words =
    'audit second.jsonl --trust trust.json --previous first.json --key auditor.key -o second --procedures';
  const report = await aegis(1, words, join(ROOT, 'examples/audit/procedures.yaml'));
  expect(report).toMatchObject({
    coverage: { start_rests_on: 'earlier_audit' },
    procedures: [
      { applied: 1, failed: 0 },
      { applied: 0 },
      { applied: 1, failed: 0 },
      { applied: 1, failed: 1 },
    ],
    violations: { listed: [{ kind: 'procedure', release: id }] },
    statements: [{ report: saved.sha256, text: HOSTILE }],
  });
  const page = read('second.html');
  expect(page).toContain(report.trust_fingerprint);
  expect(page).toContain('&#60;script&#62;');
  expect(page).not.toMatch(/<script|\u202e/);

  expect(await aegis(0, 'verify second.json --public-key auditor.pub.pem')).toMatchObject({
    result: 'violations',
  });
  fs.writeFileSync(
    path('kinder.json'),
    read('second.json').replace('"result": "violations"', '"result": "clean"'),
  );
  expect((await aegis(1, 'verify kinder.json --public-key auditor.pub.pem')).check).toBe(
    'signature',
  );
});

test('bad requests are refused by name, and leave no file', async () => {
  expect((await aegis(2, 'export --from 999999 -o none.jsonl')).error.message).toContain(
    'nothing in that range',
  );
  expect((await aegis(2, 'audit trust.json --trust trust.json')).error.message).toContain(
    'not an export',
  );
  expect((await aegis(2, 'audit --key auditor.key -o trust')).error.message).toContain(
    'would replace',
  );
  expect(fs.existsSync(path('none.jsonl'))).toBe(false);
});
