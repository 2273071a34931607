// With CONSOLE_SHOTS=FOLDER this also saves a picture of each page: light, dark and on a phone.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { readProfile, type AegisClient } from '@aegis/sdk';
import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, it } from 'vitest';
import {
  agreeing,
  assessment,
  challenge,
  scriptedModel,
  support,
  type ScriptedModel,
} from '../libs/swarm/testing/index.ts';
import { eventually, ROOT, TestCell, times } from './support/cell.ts';
import { launchChromium } from './support/chromium.ts';
import { cliJson, runCli } from './support/cli.ts';

const DESKTOP = { width: 1280, height: 800 };
const PHONE = { width: 375, height: 740 };
const HOSTILE = '<img src=x onerror=alert(1)> pay \u202egnp.exe\u200b';

let model: ScriptedModel;
let cell: TestCell;
let demo: AegisClient;
let browser: Browser;
let page: Page;
let link: string;
const complaints: string[] = [];
const sent: string[] = [];

beforeAll(async () => {
  model = await scriptedModel();
  cell = new TestCell(model.env);
  [browser] = await Promise.all([
    launchChromium('--host-resolver-rules=MAP plain.test 127.0.0.1'),
    cell.up(),
  ]);
  demo = await cell.connect(await readProfile(cell.paths.dir, 'demo'));
  page = await newPage();
});

afterAll(async () => {
  await browser?.close();
  await cell?.remove();
  await model?.close();
});

afterEach(() => expect(complaints.splice(0)).toEqual([]));

/** In a browser of its own. Chromium logs each violation of the page's policy as an error. */
async function newPage(viewport = DESKTOP): Promise<Page> {
  const opened = await (await browser.newContext({ viewport })).newPage();
  opened.setDefaultTimeout(20_000);
  opened.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
  opened.on('pageerror', (error) => complaints.push(String(error)));
  opened.on('request', (request) => sent.push(`${request.url()} ${request.postData()}`));
  return opened;
}

const see = (text: string | RegExp, on = page) => on.getByText(text).first().waitFor();
const press = (name: string, on = page) =>
  on.getByRole('button', { name, exact: true }).first().click();
const follow = (name: string | RegExp, on = page) => on.getByRole('link', { name }).first().click();
const open = (path: string, on = page) => on.goto(`${cell.url}/#/${path}`);
const linkFor = async (...words: string[]) =>
  (await cliJson<{ sign_in_url: string }>(cell, 0, 'console', ...words)).sign_in_url;

/** Chromium logs every response that is not a success, and these tests ask for some. */
function excuse(pattern: RegExp): void {
  expect(complaints.splice(0).filter((text) => !pattern.test(text))).toEqual([]);
}

async function shoot(name: string, on = page): Promise<void> {
  const folder = process.env.CONSOLE_SHOTS;
  if (!folder) return;
  const before = on.viewportSize()!;
  await sleep(700);
  for (const [look, size] of [
    ['dark', DESKTOP],
    ['phone', PHONE],
    ['light', DESKTOP],
  ] as const) {
    await on.emulateMedia({ colorScheme: look === 'dark' ? 'dark' : 'light' });
    await on.setViewportSize(size);
    await on.screenshot({ path: join(folder, `${name}-${look}.png`), fullPage: look === 'light' });
  }
  await on.setViewportSize(before);
}

async function saved(button: string, on: Page): Promise<string> {
  const [download] = await Promise.all([on.waitForEvent('download'), press(button, on)]);
  const path = join(cell.paths.dir, `saved-${download.suggestedFilename()}`);
  await download.saveAs(path);
  return path;
}

it('shows nothing without a sign-in, and explains plain HTTP from another host', async () => {
  await open('releases');
  await see('aegis console --as NAME');
  await shoot('signed-out');
  expect(sent.filter((request) => request.includes('/v1/'))).toEqual([]);
  await page.goto(cell.url.replace('127.0.0.1', 'plain.test'));
  await see('only over HTTPS or on localhost');
  excuse(/Cross-Origin-Opener-Policy/);
});

it('signs in by the link that `up` prints, with a key that cannot be read', async () => {
  link = /http\S+#\/sign-in\/\S+/.exec((await runCli(cell, ['up', '--detach'])).stdout)![0];
  await page.goto(link);
  await see('Nothing waits for a person.');
  const secret = link.slice(-64);
  expect(page.url()).not.toContain(secret);
  expect(sent.filter((request) => request.includes('/v1/') && request.includes(secret))).toEqual(
    [],
  );
  expect(cell.filesHolding(secret)).toEqual([]);
  const exported = await page.evaluate(`new Promise((resolve) => {
    indexedDB.open('aegis').onsuccess = ({ target }) => {
      target.result.transaction('sign-in').objectStore('sign-in').get('sign-in').onsuccess = (found) =>
        crypto.subtle.exportKey('pkcs8', found.target.result.privateKey).then(resolve, (error) => resolve(error.name));
    };
  })`);
  expect(exported).toBe('InvalidAccessError');

  for (const [key, name, text] of [
    ['1', 'inbox', 'Nothing waits'],
    ['2', 'releases', 'No release has ended yet'],
    ['3', 'fleet', 'No live leases'],
    ['4', 'state', 'the cell as it was made'],
    ['5', 'overview', 'No lenses disagreed'],
    ['6', 'lab', 'Nothing leaves this page'],
  ]) {
    await page.keyboard.press(key!);
    await see(text!);
    await shoot(`empty-${name}`);
  }
});

it('refuses the link a second time', async () => {
  const other = await newPage();
  await other.goto(link);
  await see('has been used, and works only once', other);
  await shoot('spent-link', other);
  await other.close();
});

it('ends the earlier sign-in when a browser opens a new link', async () => {
  const [before] = await cell.admin.signIns.list();
  await page.goto(await linkFor());
  await eventually(async () => {
    const keys = (await cell.admin.signIns.list()).map(({ key }) => key);
    expect(keys).toEqual([expect.not.stringContaining(before!.key)]);
  });
  await see('Nothing waits for a person.');
  excuse(/status of 403/);
});

it('approves exactly the text shown, by keyboard, and shows what it would change', async () => {
  const web = (version: string, replicas: number) => ({
    image: `web:${version}`,
    replicas,
    region: 'eu-west-1',
  });
  const first = await demo.ask({ action: 'deploy', resource: 'prod/web', set: web('1.4.1', 4) });
  await cell.admin.vote(await cell.admin.show(first.id), 'approve');
  await demo.ask({ action: 'restart', resource: 'prod/cache', params: { note: HOSTILE } });
  const { id } = await demo.ask({
    action: 'deploy',
    resource: 'prod/web',
    params: { ticket: 'OPS-2114' },
    set: web('1.4.2', 6),
    credential: 'demo-token',
    attachments: { 'notes.txt': 'Fixes the checkout timeout.' },
  });
  await open('inbox');
  await see('deploy on prod/web');
  expect(await page.locator('.queue .badge').allTextContents()).toEqual(['medium', 'low']);
  await page.keyboard.press('j');
  await page.keyboard.press('Enter');
  await see('web:1.4.1');
  expect(await page.locator('.line.added').allTextContents()).toEqual([
    '+  "image": "web:1.4.2",',
    '+  "replicas": 6',
  ]);
  expect(await page.getByLabel('The exact request').textContent()).toBe(
    (await demo.show(id)).request_text,
  );
  await shoot('approval');
  await page.getByText('notes.txt', { exact: true }).click();
  await see('Fixes the checkout timeout.');

  await page.getByLabel('Reason').fill('canary is healthy');
  await page.getByRole('button', { name: 'Approve' }).press('Enter');
  await see('Both signatures, verified in this browser');
  expect(await demo.show(id)).toMatchObject({
    outcome: 'permitted',
    votes: [{ operator: 'admin', vote: 'approve', reason: 'canary is healthy' }],
  });
  await shoot('permitted');
  await cliJson(
    cell,
    0,
    'verify',
    await saved('Download permit', page),
    '--trust',
    cell.paths.trustFile,
  );
});

it("shows an agent's text as text, and rejects from a phone", async () => {
  await page.setViewportSize(PHONE);
  await open('inbox');
  await follow(/restart on prod\/cache/);
  await see('<img src=x onerror=alert(1)> pay \\u202egnp.exe\\u200b');
  expect(await page.locator('main img').count()).toBe(0);
  expect(await page.locator('main').textContent()).not.toMatch(/[\u202e\u200b]/);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.width);
  const box = (await page.getByRole('button', { name: 'Reject' }).boundingBox())!;
  expect(box.y + box.height).toBeLessThanOrEqual(PHONE.height);
  await shoot('hostile');
  await press('Reject');
  await see('rejected by admin');
  await page.setViewportSize(DESKTOP);
});

it("takes an incident's image, shows the swarm's disagreement, and modifies its plan", async () => {
  model.play({
    ...agreeing('high'),
    assess: assessment('medium'),
    critique: [challenge('high'), support('high')],
  });
  await open('inbox');
  const buffer = await page.screenshot({ clip: { x: 0, y: 0, width: 420, height: 140 } });
  await press('New incident');
  await page
    .getByLabel(/image, or a text file/)
    .setInputFiles({ name: 'a.png', mimeType: 'image/png', buffer });
  await page.getByLabel(/Place/).fill('the east concourse');
  await press('Assess');
  await follow('Decide the plan');
  await see('What a vote signs');
  await see('challenges Risk');
  await see('where Risk says medium');
  await eventually(async () =>
    expect(await page.evaluate('document.querySelector("main img")?.naturalWidth')).toBe(420),
  );
  await shoot('plan');

  await press('Modify');
  await page.getByLabel('Deployment').fill('Eight stewards to the concourse.');
  await shoot('modify');
  await press('Sign and send');
  await see('edited by');
  await press('Approve');
  await see('Both signatures');
  const { request } = await cell.admin.show(page.url().slice(-32));
  const { plans } = await cell.admin.cases.show(request.resource.slice(-32));
  expect(plans).toMatchObject([
    { outcome: 'cancelled' },
    { outcome: 'permitted', by: 'admin', plan: { deployment: 'Eight stewards to the concourse.' } },
  ]);
});

it('leaves an incident without consensus to a person', async () => {
  model.play({
    ...agreeing('medium'),
    view: assessment('critical'),
    critique: challenge('critical'),
  });
  const { id } = await demo.cases.report('People are pressing against the barrier.', {
    place: 'gate 4',
  });
  await open('inbox');
  await follow(/critical Incident at gate 4/);
  await see('No consensus');
  await shoot('referred');
  await press('Dismiss');
  await press('Dismiss it');
  await see('Dismissed by admin');
  expect((await demo.cases.show(id)).undecided).toBe(false);
});

it('lists releases live, filters them, and asks nothing from a hidden tab', async () => {
  await open('releases');
  await see('prod/cache');
  await page.mouse.move(0, 0);
  await times(70, (index) =>
    demo.ask({
      action: ['deploy', 'scale', 'restart'][index % 3]!,
      resource: `${index % 10 === 0 ? 'billing' : 'dev'}/service-${index}`,
      credential: index % 20 === 1 ? 'demo-token' : undefined,
    }),
  );
  await see('dev/service-69');
  await eventually(async () => expect(await page.locator('tbody tr').count()).toBe(50));
  await shoot('releases');
  await page.getByLabel('Resource').fill('billing');
  await page.getByLabel('Outcome').selectOption('denied');
  await press('Filter');
  await eventually(async () => expect(await page.locator('tbody tr').count()).toBe(7));

  await page.evaluate(
    'Object.defineProperty(document, "hidden", { value: true, configurable: true })',
  );
  await sleep(300);
  const count = sent.length;
  await sleep(2300);
  expect(sent.length).toBe(count);
  await page.evaluate(
    'delete document.hidden; document.dispatchEvent(new Event("visibilitychange", { bubbles: true }))',
  );
  await eventually(() => expect(sent.length).toBeGreaterThan(count));
  await follow('billing/service-10');
  await see('Outcome');
  await shoot('denied');

  await follow('Overview');
  await page.getByRole('link', { name: '8 denied' }).waitFor();
  await see('✕ policy');
  await shoot('overview');
});

it('moves along the revisions, previews a rollback and runs it', async () => {
  const before = await demo.release({ action: 'scale', resource: 'dev/api', set: { replicas: 2 } });
  await demo.release({ action: 'scale', resource: 'dev/api', set: { replicas: 200 } });
  await demo.release({ action: 'deploy', resource: 'dev/worker', set: { image: 'worker:9' } });
  await open(`state?revision=${before.revision! + 2}`);
  await see('worker:9');
  await page.getByRole('link', { name: 'dev/worker' }).waitFor();
  await page.getByRole('slider').press('ArrowLeft');
  await see('"replicas": 200');
  await shoot('state');
  await page.getByRole('slider').press('ArrowLeft');
  await see(`Revision ${before.revision} of`);
  await follow('Preview rollback');
  await see('2 resources, from revision');
  await shoot('rollback');
  await press('Roll back');
  await press('Sign and roll back');
  await see('Both signatures');
  expect((await demo.state({ prefix: 'dev' })).resources).toEqual({ 'dev/api': { replicas: 2 } });
  await follow('See the fleet');
  await press('Lift');
  await press('Sign and lift');
  await eventually(async () => expect((await cell.admin.controls.list()).holds).toEqual([]));
});

it('revokes a tether, freezes and unfreezes', async () => {
  const tether = await demo.openTether({ instance: 'deployer-7f9c' });
  const { id } = await demo.release({
    action: 'migrate',
    resource: 'dev/db',
    credential: 'demo-token',
    tether: tether.id,
  });
  await press('Freeze');
  await page.getByLabel('Only under').fill('prod');
  await page.getByLabel('Reason').fill('error rate is climbing');
  await press('Sign and freeze');
  await see('Frozen: prod, by admin');
  expect(
    (await demo.ask({ action: 'deploy', resource: 'prod/web', waitMs: 20_000 })).reasons.join(),
  ).toContain('frozen by admin');
  await see('deployer-7f9c');
  await shoot('fleet');
  await page.getByRole('row', { name: 'deployer-7f9c' }).getByRole('button').click();
  await press('Sign and revoke');
  await see('It ends 1 lease.');
  await eventually(async () => expect((await demo.show(id)).lease?.status).toBe('ended'));
  await press('Unfreeze');
  await press('Sign and unfreeze');
  await eventually(async () => expect((await cell.admin.controls.list()).freezes).toEqual([]));
});

it('says which service is away, and recovers when it is back', async () => {
  await cell.whilePaused('history', async () => {
    await see('it does not answer');
    await shoot('failing-fleet');
    await follow('Releases');
    await see('Not loaded');
    await shoot('failing-releases');
  });
  await see('dev/db');
  await page.context().setOffline(true);
  await see('No answer from the cell.');
  await shoot('failing-cell');
  await page.context().setOffline(false);
  await page.getByText('No answer from the cell.').waitFor({ state: 'detached' });
  excuse(/ERR_INTERNET_DISCONNECTED/);
});

it('gives a viewer no way to decide, and drops a browser that is revoked or signs out', async () => {
  await cliJson(cell, 0, 'operator', 'add', 'watcher', '--role', 'viewer');
  const { id } = await demo.ask({ action: 'deploy', resource: 'prod/api' });
  const other = await newPage();
  await other.goto(await linkFor('--as', 'watcher'));
  await follow(/prod\/api/, other);
  await see('Deciding this needs the role approver.', other);
  const { key } = (await cell.admin.signIns.list()).find(({ operator }) => operator === 'watcher')!;
  await cell.admin.controls.revoke({ type: 'key', id: key });
  await see('was revoked by admin', other);
  expect(await other.locator('body').innerText()).not.toContain('prod/api');
  await other.close();

  await open(`inbox/${id}`);
  await page.reload();
  await press('Sign out');
  await see('aegis console --as NAME');
  expect(await cliJson(cell, 0, 'sign-ins')).toEqual([]);
  excuse(/status of 40[13]/);
});

it('leaves a ledger that passes the audit', async () => {
  const file = join(cell.paths.dir, 'export.jsonl');
  await cliJson(cell, 0, 'export', '-o', file);
  await cliJson(cell, 0, 'audit', file, '--trust', cell.paths.trustFile);
});

it('runs the lab from one file, whose downloads get the same verdict on the command line', async () => {
  const lab = await newPage();
  const count = sent.length;
  await lab.goto(pathToFileURL(join(ROOT, 'dist/console/lab.html')).href);
  await press('Build a signed chain', lab);
  await press('Verify', lab);
  await see('Valid: 3 events', lab);
  const key = await saved('Download key', lab);
  const verify = async (code: number) =>
    cliJson(cell, code, 'verify', await saved('Download bundle', lab), '--public-key', key);
  expect(await verify(0)).toMatchObject({ valid: true, events: 3 });

  const event = lab.getByLabel('Event 2');
  await event.fill((await event.inputValue()).replace('"amount": 40', '"amount": 4000'));
  await press('Verify', lab);
  await see('the chain check fails at event 2', lab);
  await shoot('lab', lab);
  expect(await verify(1)).toMatchObject({ check: 'chain', seq_number: 2 });
  await press('Recompute the hashes', lab);
  await press('Verify', lab);
  await see('the certificate check fails', lab);
  expect(await verify(1)).toMatchObject({ check: 'certificate' });

  const exported = join(cell.paths.dir, 'demo.jsonl');
  await cliJson(cell, 0, 'export', '--agent', 'demo', '-o', exported);
  await lab.getByLabel('Open a bundle and key').setInputFiles([exported, cell.paths.trustFile]);
  await see('--trust trust.json', lab);
  await press('Verify', lab);
  await see(
    `Valid: ${readFileSync(exported, 'utf8').trim().split('\n').length - 1} events of demo`,
    lab,
  );
  expect(sent.slice(count).filter((request) => request.startsWith('http'))).toEqual([]);
});
