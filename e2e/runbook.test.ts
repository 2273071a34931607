import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { cellStatus } from '@aegis/cell';
import { checkToken, connect } from '@aegis/sdk';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';

const AEGIS = fileURLToPath(new URL('../dist/aegis.js', import.meta.url));
const RUNBOOK = fs.readFileSync(new URL('../docs/runbook.md', import.meta.url), 'utf8');
const SOON = { timeout: 15_000 };
const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'aegis-runbook-')));
const dir = join(home, 'cell');
const backup = join(home, 'backup');
const env = { ...process.env, AEGIS_DIR: dir, BACKUP: backup, PATH: `${home}:${process.env.PATH}` };

const start = (line) => spawn('/bin/sh', ['-c', `exec ${line}`], { cwd: home, env });

/** Runs a shell line, requires this exit code, and gives what it printed. */
async function sh(line, expected = 0) {
  const child = start(line);
  child.stdin.end();
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  expect(code, `${line}\n${stdout}${stderr}`).toBe(expected);
  return { stdout, stderr };
}

const aegis = async (words, code) => JSON.parse((await sh(`aegis --json ${words}`, code)).stdout);
const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));
const isActive = async (token) =>
  (await checkToken(readJson(join(dir, 'connection.json')).url, token)).active;
const isFrozen = async () => (await cellStatus(dir)).frozen;
const linesOf = (stream) => createInterface({ input: stream })[Symbol.asyncIterator]();

/** The SDK sets the scene and checks on it, which is quicker than a process for each step. */
async function as(agent, use) {
  const client = await connect({ dir, agent, transport: 'http' });
  return use(client).finally(() => client.close());
}

const ask = (agent, resource, more) =>
  as(agent, (client) => client.ask({ action: 'deploy', resource, ...more }));
const state = () => as('admin', (client) => client.state());
const controls = () => as('admin', (client) => client.controls.list());
const leaseToken = async (agent = 'demo') =>
  (await ask(agent, 'dev/db', { credential: 'demo-token' })).credential;

/** A killed orphan stays a zombie where nothing reaps it. */
async function isRunning(pid) {
  const status = await text(spawn('ps', ['-o', 'stat=', '-p', pid]).stdout);
  return /^\s*[^Z\s]/.test(status);
}

async function whilePaused(service, work) {
  const { pid } = (await cellStatus(dir)).services.find(({ name }) => name === service);
  process.kill(pid, 'SIGSTOP');
  await work().finally(() => process.kill(pid, 'SIGCONT'));
}

/** The runbook's commands, by heading. */
const sections = new Map(
  RUNBOOK.split(/^#+ /m)
    .map((section) => [
      section.split('\n')[0],
      [...section.matchAll(/```sh\n(.*?)\n```/gs)].flatMap(([, block]) => block.split('\n')),
    ])
    .filter(([, commands]) => commands.length > 0),
);
const followed = [];

/** `next(start)` runs the section's next command, which must start so. None may be left over. */
function follow(heading, scenario) {
  followed.push(heading);
  test(heading, async () => {
    const commands = [...sections.get(heading)];
    await scenario(async (expected) => {
      const command = commands.shift();
      expect(command.slice(0, expected.length)).toBe(expected);
      return (await sh(command)).stdout;
    });
    expect(commands).toEqual([]);
  });
}

beforeAll(async () => {
  fs.writeFileSync(join(home, 'aegis'), `#!/bin/sh\nexec "${process.execPath}" "${AEGIS}" "$@"\n`, {
    mode: 0o755,
  });
  await aegis('up --detach');
  const policyFile = join(dir, 'policy.yaml');
  const policy = fs.readFileSync(policyFile, 'utf8');
  fs.writeFileSync(policyFile, policy.replaceAll('[demo-token]', '[demo-token, db-password]'));
  fs.writeFileSync(join(home, 'password'), 'correct horse battery');
  await Promise.all(
    [
      'policy apply',
      'agent add deployer',
      'agent add leaked',
      'secret put db-password --file password',
    ].map((words) => aegis(words)),
  );
});

afterAll(async () => {
  await aegis('down');
  fs.rmSync(home, { recursive: true });
});

describe('exec', () => {
  const LEASE = '--credential demo-token --env TOKEN';
  const ran = join(home, 'ran');

  /** A shell and its child, both deaf to SIGTERM. */
  async function startStubborn() {
    const child = start(
      `aegis exec hold dev/job ${LEASE} --tether 4 -- sh -c 'trap "" TERM; sleep 60 & echo $$ $!; wait'`,
    );
    const exited = once(child, 'exit');
    const pids = (await linesOf(child.stdout).next()).value.split(' ');
    const running = () => Promise.all(pids.map(isRunning));
    expect(await running()).toEqual([true, true]);
    return { child, exited, running };
  }

  test('gives the command a live token, exits with its code, reports it and ends the lease', async () => {
    const script = `'echo $TOKEN; echo $TOKEN | aegis token check; exit 7'`;
    const { stdout, stderr } = await sh(
      `aegis exec run dev/job ${LEASE} --json -- sh -c ${script}`,
      7,
    );
    const { id, exit_code } = JSON.parse(stdout);
    expect(exit_code).toBe(7);
    expect(stderr).toContain('✓ active');
    expect(await isActive(stderr.split('\n')[0])).toBe(false);
    const { report } = await as('admin', (client) => client.show(id));
    expect(report).toMatchObject({ status: 'failed', detail: 'exit code 7' });
  });

  test('does not run it again under a repeated key', async () => {
    const line = `exec run dev/job ${LEASE} --key once -- sh -c 'echo once >> ran'`;
    await aegis(line);
    expect(await aegis(line, 125)).toMatchObject({ error: { code: 'replayed' }, ran: false });
    expect(fs.readFileSync(ran, 'utf8')).toBe('once\n');
    fs.rmSync(ran);
  });

  test('exits with 125 when the command never ran, and cancels a pending release', async () => {
    const [denied, pending, missing, misused] = await Promise.all(
      [
        `billing/x ${LEASE} -- touch ran`,
        `prod/job ${LEASE} -- touch ran`,
        `dev/job ${LEASE} -- ./absent`,
        `dev/job ${LEASE} --tether 0 -- touch ran`,
      ].map((words) => aegis(`exec run ${words}`, 125)),
    );
    expect([denied.outcome, pending.outcome]).toEqual(['denied', 'cancelled']);
    expect(missing.error.message).toMatch(/cannot run .\/absent: no such file/);
    expect(misused.error.message).toMatch(/1 to 3600 seconds/);
    expect(fs.existsSync(ran)).toBe(false);
  });

  test('passes a signal on', async () => {
    const child = start(
      `aegis exec run dev/job ${LEASE} -- sh -c 'trap "exit 9" INT; echo ready; while :; do sleep 0.1; done'`,
    );
    await linesOf(child.stdout).next();
    child.kill('SIGINT');
    expect((await once(child, 'exit'))[0]).toBe(9);
  });

  test('kills the whole process group when the lease is revoked', async () => {
    const { child, exited, running } = await startStubborn();
    const [[lease], tethers] = await Promise.all([aegis('leases'), sh('aegis tethers')]);
    expect(lease).toMatchObject({ action: 'hold', status: 'active' });
    expect(tethers.stdout).toMatch(new RegExp(`${lease.tether} +demo +\\S+:${child.pid}`));
    await aegis(`revoke lease ${lease.id}`);
    expect((await exited)[0]).toBe(137);
    await expect.poll(running, SOON).toEqual([false, false]);
  });

  test('leaves no process behind when it is killed itself', async () => {
    const { child, running } = await startStubborn();
    expect(await aegis('tethers')).toHaveLength(1);
    child.kill('SIGKILL');
    await expect.poll(running, SOON).toEqual([false, false]);
  });
});

describe('the runbook', () => {
  follow('An incident', async (next) => {
    await ask('deployer', 'dev/shop/web', { set: 'good' });
    await ask('deployer', 'dev/shop/cart', { set: 'good' });
    await aegis('tag known-good');
    const good = await state();
    await ask('deployer', 'dev/shop/web', { set: 'bad' });
    await ask('deployer', 'dev/shop/cart', { set: 'bad' });
    await ask('demo', 'dev/shop/cart', { set: 'patched' });
    await ask('deployer', 'dev/shop/pay', { action: 'refund', credential: 'db-password' });
    const token = await leaseToken('deployer');
    expect(await isActive(token)).toBe(true);

    expect(await next('aegis freeze')).toMatch(
      /cannot be recalled.*db-password was given to deployer/s,
    );
    expect(await isActive(token)).toBe(false);
    expect((await ask('deployer', 'dev/other')).reasons.join()).toMatch(/frozen.*bad deploys/);
    expect((await ask('demo', 'dev/other')).outcome).toBe('permitted');

    expect(await next('aegis diff')).toMatch(/dev\/shop\/web\n +- "good"\n +\+ "bad"/);
    expect(await next('aegis log')).toMatch(/2 versions.*"bad".*"good"/s);
    expect(await next('aegis leases')).toMatch(/refund.*ended.*cannot be recalled/s);
    expect(await next('aegis secret holders')).toMatch(/deployer +1 +0/);

    const bad = await state();
    expect(await next('aegis rollback')).toMatch(
      /1 change.*Conflicts.*dev\/shop\/cart +changed by demo.*Cannot be undone.*refund/s,
    );
    expect((await aegis('rollback --to known-good', 2)).error.hint).toContain('--yes');
    expect(await state()).toEqual(bad);
    expect(await next('aegis rollback')).toContain('aegis lift');
    expect((await state()).resources).toEqual({
      'dev/shop/web': 'good',
      'dev/shop/cart': 'patched',
    });
    await next('aegis rollback');
    expect(await state()).toMatchObject({ hash: good.hash, revision: bad.revision + 2 });
    expect((await ask('demo', 'dev/shop/web')).reasons.join()).toMatch(/held/);

    expect(await next('aegis controls')).toMatch(/1 freeze and 2 holds.*known-good/s);
    expect(await aegis('unfreeze')).toMatchObject({ changed: false, frozen: true });
    expect(await next('aegis unfreeze')).toContain('Still held');
    await next('aegis lift');
    expect((await ask('deployer', 'dev/shop/web')).outcome).toBe('permitted');
    expect(await isActive(token)).toBe(false);
    await next('aegis revoke');
    await expect(ask('deployer', 'dev/shop/web')).rejects.toMatchObject({ code: 'revoked' });
  });

  test('state takes a time, and a watch resumes', async () => {
    const before = await ask('demo', 'dev/clock', { set: 1 });
    const time = new Date().toISOString().replace('T', ' ').replace('Z', '');
    const watch = start(`aegis state --watch --after ${before.revision}`);
    try {
      const { stderr } = await sh(`aegis state --at "${time}"`);
      expect(stderr).toContain('as UTC');
      const { revision } = await ask('demo', 'dev/clock', { set: 2 });
      const line = JSON.parse((await linesOf(watch.stdout).next()).value);
      expect(line).toMatchObject({ revision, changes: [{ set: 'dev/clock', document: 2 }] });
    } finally {
      watch.kill();
    }
    const [then, early] = await Promise.all([
      aegis(`state --at "${time}"`),
      aegis('state --at "1h ago"'),
    ]);
    expect([then.revision, early.revision]).toEqual([before.revision, 0]);
  });

  test('an unattended rollback wins against an agent that keeps writing', async () => {
    const { revision } = await state();
    expect(await aegis(`rollback --to ${revision} --scope dev/busy --yes`)).toMatchObject({
      changed: false,
      changes: [],
      revision,
    });
    const writing = as('demo', async (client) => {
      for (let set = 0; ; set++) {
        if (
          (await client.ask({ action: 'deploy', resource: 'dev/busy', set })).outcome !==
          'permitted'
        )
          return;
      }
    });
    const done = await aegis(`rollback --to ${revision} --scope dev/busy --yes`);
    await writing;
    expect(done).toMatchObject({
      changes: [{ resource: 'dev/busy' }],
      revision: (await state()).revision,
    });
    expect((await state()).resources['dev/busy']).toBeUndefined();
    expect(await aegis(`lift --hold ${done.hold}`)).toMatchObject({ changed: true, holds: [] });
  });

  follow('An operator has lost a key', async (next) => {
    const keys = join(dir, 'keys');
    fs.writeFileSync(join(keys, 'admin.key'), 'damaged');
    expect((await aegis('recover admin', 1)).error.hint).toContain('aegis down');
    await next('aegis down');
    const [, publicKey] = /public key +(\w+)/.exec(await next('aegis recover'));
    expect(await next('aegis operator list')).toContain(publicKey);
    const kept = fs.readdirSync(keys).filter((name) => name.startsWith('admin.key.'));
    expect(kept.map((name) => fs.readFileSync(join(keys, name), 'utf8'))).toEqual(['damaged']);
  });

  follow("Rotating a service's key", async (next) => {
    await aegis('release deploy dev/web --permit permit.json');
    const before = readJson(join(dir, 'trust.json'));
    await next('aegis rotate signer-aegis');
    await next('aegis rotate custody');
    const after = readJson(join(dir, 'trust.json'));
    expect(after.lineage).toHaveLength(1);
    expect(after.custody_sealing_key).not.toBe(before.custody_sealing_key);
    expect(await next('aegis verify')).toMatch(/✓ valid.*retired/s);
    await aegis('secret put db-password --file password');
    expect(await isActive(await leaseToken())).toBe(true);
  });

  follow('Capture is dead', async (next) => {
    const token = await leaseToken();
    await whilePaused('capture', async () => {
      expect(await next('aegis freeze')).toContain('✓ Frozen: the whole cell');
      expect(await next('aegis status')).toMatch(/not ready.*A freeze is in force/s);
    });
    expect(await isActive(token)).toBe(false);
    await next('aegis unfreeze');
    expect(await isFrozen()).toBe(false);
  });

  // A paused NATS stands in for the disk: either way the ledger takes nothing.
  follow('The disk is full', async (next) => {
    const token = await leaseToken();
    await whilePaused('nats', async () => {
      expect(await next('aegis freeze')).toContain('stopped, not yet recorded');
      await next('df');
      await next('rm');
    });
    await expect.poll(async () => (await controls()).freezes, SOON).toHaveLength(1);
    expect(await next('aegis controls')).toContain('disk full');
    await next('aegis unfreeze');
    expect([await isFrozen(), await isActive(token)]).toEqual([false, false]);
  });

  follow('The cell is stopped', async (next) => {
    const token = await leaseToken();
    await aegis('down');
    fs.cpSync(join(dir, 'nats'), backup, { recursive: true });
    await aegis('restore', 2);
    await next('aegis restore');
    await next('aegis up');
    expect(await next('aegis status')).toContain('A freeze is in force');
    await next('aegis unfreeze');
    expect([await isFrozen(), await isActive(token)]).toEqual([false, false]);
  });

  follow('The ledger is put back from a copy', async (next) => {
    expect((await ask('demo', 'dev/lost', { set: 1 })).outcome).toBe('permitted');
    await as('admin', (client) => client.controls.revoke({ type: 'agent', id: 'leaked' }));
    for (const command of ['aegis down', 'mv', 'cp', 'aegis restore', 'aegis up'])
      await next(command);
    expect(await next('aegis controls')).toMatch(/1 freeze.*agent +leaked/s);
    const listed = await next('aegis state');
    expect(listed).toContain('dev/shop/web');
    expect(listed).not.toContain('dev/lost');
    await next('aegis unfreeze');
    expect((await ask('demo', 'dev/web')).outcome).toBe('permitted');
    await expect(ask('leaked', 'dev/web')).rejects.toMatchObject({ code: 'revoked' });
  });

  test('has no command that goes untested', () => {
    expect(followed).toEqual([...sections.keys()]);
  });
});
