import { join } from 'node:path';
import { deliberate, readSettings, summarize, type Subject } from '@aegis/swarm';
import { expect, it, onTestFinished } from 'vitest';
import { agreeing, scriptedModel, selection } from '../libs/swarm/testing/index.ts';
import { ROOT, TestCell } from './support/cell.ts';

it("gives the swarm the cell's own history as evidence", async () => {
  const cell = new TestCell();
  onTestFinished(() => cell.remove());
  await cell.up();
  await cell.aegis('release', 'deploy', 'dev/web');
  await cell.aegis('release', 'deploy', 'dev/other');
  const tool = 'cell/past_releases';
  const select = selection([tool, {}], [tool, { action: 'never-asked' }]);
  const model = await scriptedModel({ ...agreeing('low'), select });
  onTestFinished(model.close);
  const args = [join(ROOT, 'dist/aegis.js'), 'context-server', 'history', '--dir', cell.paths.dir];
  const servers = { cell: { command: process.execPath, args, allow: ['past_releases'] } };
  const settings = readSettings(model.env, JSON.stringify({ servers }));
  const subject: Subject = {
    kind: 'release',
    agent: 'demo',
    action: 'deploy',
    resource: 'dev/web',
  };

  const { evidence, missing } = summarize(
    await deliberate({ subject, rules: settings.rules }, settings),
  );
  expect(missing).toEqual([]);
  const [similar, none] = evidence.filter(({ source }) => source === tool);
  expect(similar!.text.split('\n').slice(1)).toEqual([
    expect.stringContaining('"demo","deploy","dev/web"'),
  ]);
  expect(none!.text).toBe('No earlier release matches.');
});
