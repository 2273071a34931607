import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { listen } from '../libs/swarm/testing/index.ts';
import { eventually, ROOT, run, TestCell } from './support/cell.ts';
import { cliJson } from './support/cli.ts';
import { policyWith, whileLensRuns } from './support/lens.ts';

const PREFIX = join(ROOT, '.cache/opa');
const OPA = join(PREFIX, 'bin/opa');
const cell = new TestCell();
let opa;
let url: string;

const refund = (params: object) => cell.admin.ask({ action: 'refund', resource: 'rego/a', params });
const asking = (document: string, task: () => Promise<void>) =>
  whileLensRuns(cell, ['rego', '--opa', `${url}/v1/data/aegis/${document}`], task);

beforeAll(async () => {
  if (!existsSync(OPA))
    await run('micromamba', ['create', '-yq', '-p', PREFIX, '-c', 'conda-forge', 'opa=1']);
  await cell.up();
  await cliJson(cell, 0, 'lens', 'add', 'rego');
  await cell.applyPolicy(policyWith('rego'));

  const [, manual] = /```rego\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/lenses.md'), 'utf8'))!;
  const rules = join(cell.paths.dir, 'aegis.rego');
  writeFileSync(rules, `${manual}\necho := input.params.echo\n`);
  const vacant = await listen(async () => undefined);
  url = vacant.url;
  await vacant.close();
  opa = spawn(
    OPA,
    ['run', '--server', '--skip-version-check', '--addr', new URL(url).host, rules],
    { stdio: 'ignore' },
  );
  await eventually(async () => expect((await fetch(`${url}/health`)).status).toBe(200));
}, 600_000);
afterAll(async () => {
  opa?.kill();
  await cell.remove();
});

test("the manual's Rego decides, with its reasons", () =>
  asking('decision', async () => {
    expect((await refund({ amount: 500 })).outcome).toBe('permitted');
    const { outcome, reasons } = await refund({ amount: 501 });
    expect([outcome, reasons[0]]).toEqual(['denied', 'rego: over 500']);
  }));

test('a boolean decides; an undefined or malformed document, or no OPA, is an error', () =>
  asking('echo', async () => {
    expect((await refund({ echo: true })).outcome).toBe('permitted');
    expect((await refund({ echo: false })).reasons[0]).toBe('rego: deny');
    expect((await refund({})).reasons[0]).toMatch(/^rego \(error\): .*undefined/);
    expect((await refund({ echo: { allow: 'yes' } })).reasons[0]).toMatch(
      /^rego \(error\): .*malformed/,
    );
    opa.kill();
    await once(opa, 'close');
    expect((await refund({ echo: true })).reasons[0]).toMatch(
      /^rego \(error\): .*cannot be reached/,
    );
  }));
