import type { ReleaseOptions, ReleaseResult } from '@aegis/sdk';
import { ensureRunning, startInForeground } from '../cell/running.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import type { Result } from '../terminal/output.ts';
import { indent, styled, table, type Line } from '../terminal/text.ts';
import { howToStop, runningCellView } from '../views/cell.ts';
import { outcomeLines, releaseJson } from '../views/outcome.ts';
import { subjectLine } from '../views/request.ts';
import { linkLines } from './console.ts';

const REQUESTS: ReleaseOptions[] = [
  { action: 'deploy', resource: 'dev/web', params: { version: '1.4.2' }, credential: 'demo-token' },
  { action: 'drop', resource: 'billing/invoices' },
  { action: 'deploy', resource: 'prod/web', set: { version: '1.4.2' } },
];

interface Asked {
  request: ReleaseOptions;
  release: ReleaseResult;
}

export async function demo(context: Context): Promise<Result> {
  const { url, started } = await ensureRunning(context.dir, startInForeground);
  const asked = await askAll(context).catch(async (error: unknown) => {
    await started?.stop();
    throw error;
  });
  const { json, text } = runningCellView(context, url, !started);
  const releases = asked.map(({ release }) => release);
  const link = await linkLines({ ...context, identity: 'admin' });
  return {
    json: { ...json, releases: releases.map(releaseJson) },
    text: [
      ...text,
      '',
      `The agent ${context.identity} has asked the gate for three things:`,
      ...asked.flatMap(askedLines),
      '',
      ...link,
      '',
      started ? 'Or try these next, in another terminal:' : 'Or try these next:',
      ...indent(thingsToTry(context, releases)),
      '',
      `The cell keeps running. ${howToStop(context, started !== undefined, 'npx ')}`,
    ],
  };
}

function askAll(context: Context): Promise<Asked[]> {
  return withClient(context, (client) =>
    Promise.all(REQUESTS.map(async (request) => ({ request, release: await client.ask(request) }))),
  );
}

function askedLines({ request, release }: Asked): Line[] {
  const token = release.credential && 'a fresh token, sealed to the agent and not printed here';
  return ['', ...outcomeLines(release, subjectLine(request), [['credential', token]])];
}

function thingsToTry({ suggest }: Context, releases: ReleaseResult[]): Line[] {
  const id = releases.find(({ outcome }) => outcome === 'pending')?.id;
  const steps: [command: string | undefined, purpose: string][] = [
    [id && `show ${id}`, 'see who has voted'],
    [id && `approve ${id}`, 'approve it as admin'],
    ['state', 'see what has changed'],
    ['release restart dev/web', 'ask for something yourself'],
    ['--help', 'see every command'],
  ];
  return table(
    steps.flatMap(([command, purpose]) =>
      command ? [[`npx ${suggest(command)}`, styled('dim', `# ${purpose}`)]] : [],
    ),
  );
}
