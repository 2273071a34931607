import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import {
  checkPermit,
  EvidenceError,
  canonicalJson,
  generateSigningKey,
  sha256,
} from '@aegis/evidence';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { alteration } from '../libs/verifier/testing/tamper.ts';

const AEGIS = fileURLToPath(new URL('../dist/aegis.js', import.meta.url));
const UNKNOWN_ID = '0'.repeat(32);
const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'aegis-cli-')));
const cellDir = join(home, 'cell');
const env = { ...process.env, AEGIS_DIR: cellDir };

/** A command line is words split at spaces, then arguments that are passed as they are. */
function start(words, ...args) {
  const argv = [AEGIS, ...words.split(' ').filter(Boolean), ...args];
  return spawn(process.execPath, argv, { cwd: home, env });
}

async function finish(child, input = '') {
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  return { code, stdout, stderr };
}

const run = (words, ...args) => finish(start(words, ...args));

/** Runs with --json, requires this exit code, and gives the one JSON value on stdout. */
async function piped(input, code, words, ...args) {
  const result = await finish(start(`--json ${words}`, ...args), input);
  expect(result.code, `aegis ${words}\n${result.stdout}${result.stderr}`).toBe(code);
  return JSON.parse(result.stdout);
}

const aegis = (code, words, ...args) => piped('', code, words, ...args);
const failure = async (code, words, ...args) => (await aegis(code, words, ...args)).error;
const read = (name) => fs.readFileSync(join(home, name), 'utf8');
const write = (name, content) => fs.writeFileSync(join(home, name), content);
const exists = (name) => fs.existsSync(join(home, name));
const modeOf = (name) => fs.statSync(join(home, name)).mode & 0o777;

/** Resolves with what a stream has said, once that matches. */
function untilSaid(stream, pattern) {
  return new Promise((resolve, reject) => {
    let said = '';
    stream.on('data', (chunk) => pattern.test((said += chunk)) && resolve(said));
    stream.on('end', () => reject(new Error(`never said ${pattern}:\n${said}`)));
  });
}

afterAll(async () => {
  await run('down');
  fs.rmSync(home, { recursive: true });
});

describe('without a cell', () => {
  test('every command has help with an example', async () => {
    const commandsIn = (help) =>
      [...help.split(/\nExamples?:/)[0].matchAll(/^ {2}([a-z][a-z-]+)( <command>)?/gm)].filter(
        ([, name]) => name !== 'help',
      );
    const { help } = await aegis(0, '--help');
    expect(commandsIn(help).length).toBeGreaterThanOrEqual(22);
    for (const [, name, isGroup] of commandsIn(help)) {
      const { stdout } = await run(`help ${name}`);
      expect(stdout).toMatch(new RegExp(`Examples?:\n.*aegis ${name}`));
      for (const [, inner] of isGroup ? commandsIn(stdout) : []) {
        expect((await run(`${name} ${inner} --help`)).stdout).toMatch(
          new RegExp(`Examples?:\n.*aegis ${name} ${inner}`),
        );
      }
    }
  });

  test.each([
    ['', /name one of these commands/],
    ['agent', /name one of these commands/],
    ['relese', /did you mean release/],
    ['release deploy', /missing required argument 'resource'/],
    ['release deploy dev/web extra', /too many arguments/],
    ['release deploy dev/web --nope', /unknown option/],
    ['release deploy dev/../prod', /"\.\." segment/],
    ['release deploy dev/web --set {', /--set is not valid JSON.*column 2/],
    ['release deploy dev/web --set {"a":1,"a":2}', /duplicate key/],
    ['release deploy dev/web --set 9007199254740993', /send it as a string/],
    [`release deploy dev/web --set ${'['.repeat(100)}`, /nesting deeper/],
    ['release deploy dev/web --set @absent.json', /cannot read absent.json/],
    ['release deploy dev/web --set @/dev/zero', /too large/],
    ['release deploy dev/web --set @- --params @-', /only one flag can read stdin/],
    ['release deploy dev/web --set 1 --delete', /cannot be used with/],
    ['release deploy dev/web --params [1]', /must be a JSON object/],
    ['release deploy dev/web --wait soon', /number of seconds/],
    ['release deploy dev/web --if-revision 1.5', /whole number/],
    ['release deploy dev/web --attach .', /is a folder/],
    ['release deploy dev/web --permit absent/permit.json', /cannot write absent/],
    ['show 12', /32 hex digits/],
    [`report ${UNKNOWN_ID} maybe`, /done, failed/],
    ['state --at -1', /whole number/],
    ['state --at 2027-02-30', /not a revision/],
    ['state --at 2027-13-01T10:00Z', /not a revision/],
    ['state --after 3', /needs --watch/],
    ['rollback --agent demo', /say what to undo/],
    ['rollback --to 1 --agent demo', /cannot be used with/],
    ['freeze --prefix dev/../prod', /"\.\." segment/],
    ['revoke lease 12', /32 hex digits/],
    ['tag 12', /is not a tag/],
    ['rotate nats', /is not one of capture/],
    ['agent add ../escape', /is not a name/],
    ['secret put db hunter2', /too many arguments/],
    ['secret put db --ttl 5', /from 1s to 30d/],
    ['verify permit.json', /--trust/],
    ['keygen -o keys/', /End it with a name/],
    ['status --dir', /argument missing/],
  ])('aegis %s is bad usage', async (words, cause) => {
    const { message, hint } = await failure(2, words);
    expect(message).toMatch(cause);
    expect(hint).toMatch(/\w/);
  });

  test('a failure goes to stderr, with what to do next', async () => {
    const { code, stdout, stderr } = await run('release deploy dev/web --dir', 'no cell');
    expect({ code, stdout }).toEqual({ code: 4, stdout: '' });
    expect(stderr).toContain("aegis up --detach --dir 'no cell'");
    expect(exists('no cell')).toBe(false);
  });

  test('status exits with 4, and down has nothing to do', async () => {
    expect(await aegis(4, 'status')).toMatchObject({ running: false, services: [] });
    expect(await aegis(0, 'down')).toEqual({ stopped: false });
  });

  test('up leaves a folder of other files alone', async () => {
    fs.mkdirSync(join(home, 'papers'));
    write('papers/notes.txt', 'mine');
    expect((await failure(2, 'up --detach --dir papers')).code).toBe('not_a_cell');
    expect(fs.readdirSync(join(home, 'papers'))).toEqual(['notes.txt']);
  });

  test('keygen writes a private pair, and overwrites neither file', async () => {
    await aegis(0, 'keygen -o pair');
    expect(modeOf('pair.key')).toBe(0o600);
    const key = read('pair.key');
    await aegis(2, 'keygen -o pair');
    expect(read('pair.key')).toBe(key);
    write('half.pub.pem', 'kept');
    await aegis(2, 'keygen -o half');
    expect([exists('half.key'), read('half.pub.pem')]).toEqual([false, 'kept']);
  });

  test('policy check points at each mistake', async () => {
    write('bad.yaml', 'version: 1\ntiers: {}\nrules: []\nlimitz: []\n');
    const { code, stderr } = await run('policy check bad.yaml');
    expect(code).toBe(2);
    expect(stderr).toMatch(/^bad\.yaml:4:1: .*limitz/m);
    expect((await aegis(2, 'policy apply bad.yaml')).problems).toContainEqual(
      expect.objectContaining({ line: 4, column: 1 }),
    );
  });
});

describe('with a cell', () => {
  let started;
  // This returns only once the command's stdout has closed, so the cell cannot be holding it.
  beforeAll(async () => void (started = await aegis(0, 'up --detach')));

  test('up says where the cell is, and succeeds again', async () => {
    expect(started.console_url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    expect(started.trust_file).toBe(join(cellDir, 'trust.json'));
    for (const words of ['up', 'up --detach']) {
      expect(await aegis(0, words)).toEqual({ ...started, already_running: true });
    }
  });

  test('status lists each service; --dir and --as go before or after the command', async () => {
    const { services } = await aegis(0, '--dir cell status');
    expect(services.map(({ name }) => name)).toEqual(expect.arrayContaining(['nats', 'capture']));
    for (const service of services) {
      expect(service).toMatchObject({ ready: true, pid: expect.any(Number) });
    }
    await aegis(4, 'status --dir elsewhere');
    for (const words of ['--as admin release ping dev/a', 'release ping dev/a --as admin']) {
      expect((await aegis(0, `show ${(await aegis(0, words)).id}`)).agent).toBe('admin');
    }
  });

  describe('release', () => {
    test('exits by outcome, and says why', async () => {
      const permitted = await aegis(0, 'release deploy dev/web --wait 0');
      expect(permitted.outcome).toBe('permitted');
      expect(permitted).not.toHaveProperty('permit');
      const denied = await aegis(1, 'release drop billing/invoices --permit none.json');
      expect(denied.reasons.join()).toContain('no rule lets');
      expect(exists('none.json')).toBe(false);
      const { code, stdout } = await run('release deploy prod/web --wait 0.2');
      expect(code).toBe(3);
      expect(stdout).toMatch(/pending.*can come from admin.*aegis approve [0-9a-f]{32}/s);
    });

    test('sets, guards and deletes state', async () => {
      write('doc.json', '\ufeff{\r\n  "__proto__": {"n": 1}\r\n}\r\n');
      const { revision } = await aegis(0, 'release put dev/s/a --set @doc.json');
      await piped('[1,2]\n', 0, 'release put dev/s/b --set @-');
      await aegis(0, `release put dev/s/a --set null --if-revision ${revision}`);
      await aegis(1, `release put dev/s/a --set 2 --if-revision ${revision}`);
      await aegis(0, 'release remove dev/s/b --delete');

      const now = await aegis(0, 'state --prefix dev/s/');
      expect(now).toEqual({
        revision: revision + 3,
        resources: { 'dev/s/a': null },
        hash: sha256('{"dev/s/a":null}'),
      });
      const then = await aegis(0, `state --at ${revision} --prefix dev/s`);
      expect(canonicalJson(then.resources)).toBe('{"dev/s/a":{"__proto__":{"n":1}}}');
      await aegis(2, 'state --at 999999');
    });

    test('repeats an outcome under its key, and refuses other content', async () => {
      const first = await aegis(0, 'release put dev/once --set 1 --key k1');
      expect(first).not.toHaveProperty('replayed');
      await aegis(0, `report ${first.id} done --detail shipped`);
      expect(await aegis(0, 'release put dev/once --set 1 --key k1')).toMatchObject({
        id: first.id,
        revision: first.revision,
        replayed: true,
        report: { status: 'done', detail: 'shipped' },
      });
      expect((await failure(1, 'release put dev/once --set 2 --key k1')).code).toBe('key_reused');
    });

    test('asks nothing when the permit could not be saved', async () => {
      await aegis(2, 'release put dev/unsaved --set 1 --permit absent/permit.json');
      expect((await aegis(0, 'state --prefix dev/unsaved')).resources).toEqual({});
    });

    test('prints a leased token only where it is asked for', async () => {
      const { id, credential } = await aegis(0, 'release query dev/db --credential demo-token');
      expect(await piped(`${credential}\r\n`, 0, 'token check')).toMatchObject({
        active: true,
        release: id,
        resource: 'dev/db',
      });
      expect(await piped(`${credential}x`, 1, 'token check')).toEqual({ active: false });
      await aegis(2, 'token check');
      for (const words of ['show', 'show --json', 'wait', 'wait --json']) {
        const { stdout } = await run(`${words} ${id} --as demo`);
        expect(stdout).toContain('active');
        expect(stdout).not.toContain(credential);
      }
      expect((await aegis(0, `wait ${id} --as demo --show-credential`)).credential).toBe(
        credential,
      );
      await aegis(1, `wait ${id} --show-credential`);
    });

    test('carries attachments byte for byte', async () => {
      const bytes = Buffer.from([0, 255, 13, 10, 27]);
      write('plan.bin', bytes);
      const { id } = await aegis(0, 'release deploy dev/web --attach plan.bin');
      const [{ name, hash }] = (await aegis(0, `show ${id}`)).request.attachments;
      expect(name).toBe('plan.bin');
      await aegis(0, `attachment ${hash} -o copy.bin`);
      expect(fs.readFileSync(join(home, 'copy.bin'))).toEqual(bytes);
      await aegis(2, `attachment ${'0'.repeat(64)} -o absent.bin`);
      expect(exists('absent.bin')).toBe(false);
    });

    test('gives each refusal its exit code', async () => {
      write('huge.json', JSON.stringify('x'.repeat(300_000)));
      write('leak.json', JSON.stringify({ key: read('pair.key') }));
      write('cell/keys/stranger.key', read('pair.key'));
      for (const [code, exitCode, words] of [
        ['too_large', 2, 'release put dev/a --set @huge.json'],
        ['secret_in_request', 2, 'release put dev/a --params @leak.json'],
        ['malformed', 2, `release ${'a'.repeat(300)} dev/a`],
        ['not_found', 2, `show ${UNKNOWN_ID}`],
        ['no_key', 2, 'release put dev/a --as nobody'],
        ['unknown_agent', 1, 'release put dev/a --as stranger'],
      ]) {
        expect((await failure(exitCode, words)).code).toBe(code);
      }
    });
  });

  describe('people', () => {
    test('approve shows what it signs, and frees a waiting release', async () => {
      const asker = start('release deploy prod/api --set {"v":7} --wait 60 --permit api.json');
      const [id] = /[0-9a-f]{32}/.exec(await untilSaid(asker.stderr, /aegis show \w{32}/));
      const exited = once(asker, 'close');
      expect(await aegis(0, 'pending')).toContainEqual(
        expect.objectContaining({ id, resource: 'prod/api' }),
      );
      expect((await run(`show ${id}`)).stdout).toMatch(/Lenses.*policy +approve.*Missing.*admin/s);
      expect((await aegis(3, `wait ${id} --wait 0`)).outcome).toBe('pending');
      await aegis(1, `approve ${id} --as demo`);

      const { code, stdout } = await run(`approve ${id} --reason`, 'looks right');
      expect(code).toBe(0);
      expect(stdout).toMatch(/demo.*deploy.*prod\/api.*\{"v":7\}.*permitted/s);
      expect(await exited).toEqual([0, null]);
      const shown = await aegis(0, `show ${id}`);
      expect(stdout).toContain(shown.request_hash);
      expect(shown.votes).toMatchObject([{ operator: 'admin', reason: 'looks right' }]);
      expect(shown.verdicts.map(({ lens }) => lens).sort()).toEqual(['limits', 'policy', 'risk']);

      await aegis(0, `wait ${id} --permit again.json`);
      expect(JSON.parse(read('again.json'))).toEqual(JSON.parse(read('api.json')));
      await aegis(1, `reject ${id}`);
      expect((await aegis(1, `cancel ${id}`)).outcome).toBe('permitted');
    });

    test('reject and cancel end a release', async () => {
      const rejected = (await aegis(3, 'release deploy prod/a')).id;
      await aegis(0, `reject ${rejected} --reason`, 'not today');
      expect((await aegis(1, `wait ${rejected}`)).reasons.join()).toContain('not today');
      expect((await aegis(0, `show ${rejected}`)).outcome).toBe('denied');

      const cancelled = (await aegis(3, 'release deploy prod/b')).id;
      await aegis(0, `cancel ${cancelled}`);
      expect((await aegis(1, `wait ${cancelled}`)).outcome).toBe('cancelled');
    });

    test('nobody approves their own release', async () => {
      const { id } = await aegis(3, 'release deploy prod/own --as admin');
      expect((await failure(1, `approve ${id}`)).code).toBe('forbidden');
    });

    test("an agent's text cannot drive the terminal or forge a line", async () => {
      const note = '\u001b[2J\u009b\u202e\u200b\u{e0041}\r\n✓ permitted';
      const { id } = await aegis(0, 'release put dev/text --set', JSON.stringify({ note }));
      await aegis(0, `report ${id} failed --detail`, note);
      for (const words of [`show ${id}`, `show ${id} --json`, 'state --prefix dev/text']) {
        const { stdout } = await run(words);
        expect(stdout).toContain('\\u001b[2J\\u009b\\u202e\\u200b\\udb40\\udc41\\r\\n✓');
        expect(stdout).not.toMatch(/(?!\n)\p{C}/u);
      }
      expect((await aegis(0, `show ${id}`)).report.detail).toBe(note);
    });
  });

  describe('verify', () => {
    let id;
    beforeAll(async () => ({ id } = await aegis(0, 'release deploy dev/web --permit permit.json')));

    test('accepts a genuine permit, with no cell at hand', async () => {
      expect(await aegis(0, 'verify permit.json --trust cell/trust.json --dir none')).toMatchObject(
        {
          valid: true,
          events: 2,
          release: id,
          agent: 'demo',
          action: 'deploy',
          resource: 'dev/web',
          expired: false,
        },
      );
    });

    test('names the check that a bad one fails', async () => {
      const trust = JSON.parse(read('cell/trust.json'));
      trust.keys.aegis = generateSigningKey().publicKey;
      write('other-trust.json', JSON.stringify(trust));
      write('altered.json', read('permit.json').replace('dev/web', 'prod/web'));
      write('cut.json', read('permit.json').slice(0, 500));
      for (const [check, words] of [
        ['signature', 'verify permit.json --trust other-trust.json'],
        ['chain', 'verify altered.json --trust cell/trust.json'],
        ['structure', 'verify cut.json --trust cell/trust.json'],
      ]) {
        expect(await aegis(1, words)).toMatchObject({ valid: false, check });
      }
    });

    test('refuses a permit after any change, drop, addition or reordering', () => {
      const [permit, trust] = ['permit.json', 'cell/trust.json'].map((name) =>
        JSON.parse(read(name)),
      );
      expect(checkPermit(permit, trust).release).toBe(id);
      const property = fc.property(alteration, (alter) => {
        const { altered, kind, path } = alter(permit);
        expect(() => checkPermit(altered, trust), `${kind} ${path}`).toThrow(EvidenceError);
      });
      fc.assert(property, { seed: 1, numRuns: 1000 });
    });

    test('explains the wrong kind of file or key', async () => {
      expect((await failure(2, 'verify permit.json --public-key pair.pub.pem')).hint).toContain(
        '--trust',
      );
      expect((await failure(2, 'verify cell/trust.json --trust cell/trust.json')).code).toBe(
        'unknown_format',
      );
      expect((await failure(2, 'verify permit.json --trust permit.json')).code).toBe('bad_file');
    });
  });

  describe('configuration', () => {
    const applyPolicy = async (edit) => {
      write('cell/policy.yaml', edit(read('cell/policy.yaml')));
      expect((await aegis(0, 'policy apply')).changed).toBe(true);
    };

    test('the policy round-trips, and an unchanged one is not sent', async () => {
      const source = read('cell/policy.yaml');
      expect((await run('policy show')).stdout).toBe(source);
      await aegis(0, 'policy check');
      const { revision } = await aegis(0, 'state');
      write('windows.yaml', `\ufeff${source.replaceAll('\n', '\r\n')}`);
      expect(await aegis(0, 'policy apply windows.yaml')).toEqual({ changed: false, revision });
      write('edited.yaml', `${source}# edited\n`);
      expect((await aegis(1, 'policy apply edited.yaml --as demo')).outcome).toBe('denied');
      await aegis(1, 'policy show --as demo');
    });

    test('an expired permit is still valid evidence', async () => {
      await applyPolicy((source) =>
        source
          .replace('tiers:\n', 'tiers:\n  brief:\n    lenses: [policy]\n    permit: 1s\n')
          .replace(
            '\nrules:\n',
            '\nrules:\n  - { name: brief, resources: [brief], tier: brief }\n',
          ),
      );
      await aegis(0, 'release blink brief --permit brief.json');
      const verify = 'verify brief.json --trust cell/trust.json';
      await expect
        .poll(() => aegis(0, verify), { timeout: 10_000 })
        .toMatchObject({ expired: true });
      expect((await run(verify)).stdout).toContain('still valid evidence');
    });

    test('agents are added once, listed and removed', async () => {
      const { public_key } = await aegis(0, 'agent add deployer --group web ci');
      expect(modeOf('cell/keys/deployer.key')).toBe(0o600);
      await aegis(0, 'release deploy dev/web --as deployer');
      expect((await aegis(0, 'agent add deployer --group ci --group web')).changed).toBe(false);
      expect((await failure(1, 'agent add deployer')).message).toContain('other groups');
      expect(await aegis(0, 'agent list')).toContainEqual({
        name: 'deployer',
        keys: [public_key],
        groups: ['ci', 'web'],
      });
      await aegis(0, 'agent remove deployer');
      await aegis(1, 'release deploy dev/web --as deployer');
      await aegis(2, 'agent remove deployer');
      expect((await aegis(0, 'agent add deployer')).public_key).toBe(public_key);
    });

    test('a refused identity leaves no key behind', async () => {
      await aegis(0, 'agent add remote --public-key pair.pub.pem');
      expect((await failure(1, 'agent add remote')).message).toContain('another key');
      await aegis(2, 'agent add grouped --group agents');
      expect(['remote', 'grouped'].filter((name) => exists(`cell/keys/${name}.key`))).toEqual([]);
      expect((await failure(2, 'agent add x --public-key pair.key')).message).toContain(
        'private key',
      );
    });

    test('secrets and tokens are stored, leased and removed', async () => {
      await piped('first value\n\n', 0, 'secret put db --ttl 90s');
      await aegis(0, 'credential add-token billing --ttl 1h');
      await applyPolicy((source) => source.replace('[demo-token]', '[demo-token, db, billing]'));
      const lease = async (name) =>
        (await aegis(0, `release query dev/db --credential ${name}`)).credential;
      expect(await lease('db')).toBe('first value\n');
      expect((await piped(await lease('billing'), 0, 'token check')).credential).toBe('billing');

      write('secret.txt', 'second value\n');
      const { stdout } = await run('secret put db --file secret.txt');
      expect(stdout).toContain('cannot be recalled');
      expect(stdout).not.toContain('second value');
      expect(await lease('db')).toBe('second value\n');
      expect(await aegis(0, 'secret list')).toMatchObject([{ name: 'db', ttl_ms: 90_000 }]);
      expect(await aegis(0, 'credential list')).toHaveLength(3);

      expect((await aegis(0, 'credential add-token billing --ttl 1h')).changed).toBe(false);
      await aegis(1, 'credential add-token db');
      await piped('x', 1, 'secret put billing');
      await piped('\n', 2, 'secret put empty');
      await piped('x'.repeat(70_000), 2, 'secret put huge');
      await aegis(2, 'secret remove billing');
      await aegis(0, 'credential remove billing');
      await aegis(0, 'secret remove db');
      await aegis(1, 'release query dev/db --credential db');
    });

    test('a change can wait for a second operator, and loses a race', async () => {
      await aegis(0, 'operator add second-operator');
      expect((await aegis(0, 'operator list')).map(({ name }) => name)).toEqual([
        'admin',
        'second-operator',
      ]);
      await applyPolicy((source) =>
        source.replace(
          '\nrules:\n',
          '\nrules:\n  - { name: hiring, who: [admin], resources: [aegis/agents/**], tier: reviewed }\n',
        ),
      );
      const first = await aegis(3, 'agent add raced --group one');
      const second = await aegis(3, 'agent add raced --group two');
      expect((await aegis(0, `approve ${first.id} --as second-operator`)).outcome).toBe(
        'permitted',
      );
      await run(`approve ${second.id} --as second-operator`);
      await aegis(1, `wait ${second.id}`);
      expect(await aegis(0, 'agent list')).toContainEqual(
        expect.objectContaining({ name: 'raced', groups: ['one'] }),
      );
      await aegis(0, 'operator remove second-operator');
    });
  });

  test('large output arrives whole, and a reader may leave early', async () => {
    write('large.json', JSON.stringify(Array(40_000).fill(1234)));
    await aegis(0, 'release put dev/large --set @large.json');
    expect((await aegis(0, 'state')).resources['dev/large']).toHaveLength(40_000);

    const child = start('state');
    child.stdout.once('data', () => child.stdout.destroy());
    expect(await Promise.all([text(child.stderr), once(child, 'close')])).toEqual(['', [0, null]]);
  });

  describe('stopping and starting', () => {
    test('demo uses a cell that is up', async () => {
      const { releases } = await aegis(0, 'demo');
      expect(releases.map(({ outcome }) => outcome)).toEqual(['permitted', 'denied', 'pending']);
      expect(releases[0].lease.status).toBe('active');
      expect(releases[0]).not.toHaveProperty('credential');
    });

    test('a stopped cell gives 4 and a key; up brings the same state back', async () => {
      const { hash } = await aegis(0, 'state');
      expect(await aegis(0, 'down')).toEqual({ stopped: true });
      await aegis(4, 'status');
      const { idempotency_key } = await aegis(4, 'release deploy dev/web');

      const foreground = start('up');
      const exited = once(foreground, 'close');
      await untilSaid(foreground.stdout, /Ctrl-C/);
      expect((await aegis(0, 'state')).hash).toBe(hash);
      await aegis(0, `release deploy dev/web --key ${idempotency_key}`);
      await aegis(0, 'down');
      expect(await exited).toEqual([0, null]);
    });

    test('demo starts the cell, and runs until Ctrl-C', async () => {
      const demo = start('demo');
      const exited = once(demo, 'close');
      const said = await untilSaid(demo.stdout, /Ctrl-C/);
      expect(said).toMatch(/permitted.*denied.*no rule lets.*pending/s);
      const [, id] = /npx aegis approve (\w+)/.exec(said);
      expect((await aegis(0, `approve ${id}`)).outcome).toBe('permitted');
      demo.kill('SIGINT');
      expect(await exited).toEqual([0, null]);
      await aegis(4, 'status');
    });

    test('a detached start that fails says why', async () => {
      fs.rmSync(join(cellDir, 'nats'), { recursive: true });
      expect((await failure(1, 'up --detach')).code).toBe('ledger_lost');
      await aegis(4, 'status');
    });
  });
});
