import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { STARTER_POLICY } from '@aegis/policy';
import { TestCell } from '@aegis/protocol/testing';
import { expect, it } from 'vitest';
import { tempDir } from '../libs/ledger/testing/index.ts';
import { exportOf, seal } from './support/audit-kit.ts';
import { ROOT } from './support/cell.ts';

function folderWith(files: Record<string, string>) {
  const cwd = tempDir();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  return (line: string) => {
    const { status, stdout, stderr } = spawnSync(
      process.execPath,
      [join(ROOT, 'dist/aegis.js'), ...line.split(' ')],
      { cwd, encoding: 'utf8' },
    );
    return `${status} ${stdout}${stderr}`;
  };
}

it('reconciles and simulates from an export', async () => {
  const cell = new TestCell();
  cell.grant(cell.ask());
  seal(cell);
  const entry = `${JSON.stringify({ time: new Date(cell.clock.nowMs()), agent: 'demo', action: 'deploy', resource: 'dev/web' })}\r\n`;
  const aegis = folderWith({
    ledger: (await exportOf(cell)).map((value) => `${JSON.stringify(value)}\n`).join(''),
    trust: JSON.stringify(cell.trust),
    once: `\ufeff${entry}`,
    twice: entry.repeat(2),
    draft: STARTER_POLICY.replace('[dev/**]', '[lab/**]'),
  });
  const from = '--export ledger --trust trust';
  expect(aegis(`reconcile once --format jsonl ${from}`)).toMatch(/^0 .*agree/);
  expect(aegis(`reconcile twice --format jsonl ${from}`)).toMatch(/^1 .*line 2 .*another action/s);
  expect(aegis(`reconcile once --format vault ${from}`)).toMatch(/^2 .*no entry in the vault/);
  expect(aegis(`policy simulate draft ${from}`)).toMatch(/^0 .*would be denied \(1\)/s);
});

it('fails a wrong case or none, and refuses a policy too large to apply', () => {
  const aegis = folderWith({
    starter: STARTER_POLICY,
    large: STARTER_POLICY + '#\n'.repeat(100_000),
    wrong: 'cases:\n- {who: demo, action: a, resource: prod/a, expect: permitted}',
    none: 'cases:',
  });
  expect(aegis('policy test wrong --policy starter')).toMatch(/^1 .*wrong:2.*got pending/s);
  expect(aegis('policy test none --policy starter')).toMatch(/^1 .*nothing was tested/);
  expect(aegis('policy check large')).toMatch(/^2 .*too large to apply.*261120/);
});
