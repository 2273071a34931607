import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';

const CLI = fileURLToPath(new URL('../dist/aegis.js', import.meta.url));
const LOGS = fileURLToPath(new URL('../../shared/data/dfah/replay-logs.tar.gz', import.meta.url));
const dir = mkdtempSync(join(tmpdir(), 'aegis-evidence-'));
const read = (name) => readFileSync(join(dir, name), 'utf8');
const record = (timestamp, payload = {}) =>
  `${JSON.stringify({ event_type: 'step', timestamp, payload })}\n`;
const run = (words, input?) =>
  spawnSync(process.execPath, [CLI, ...words.split(' ')], { cwd: dir, input, encoding: 'utf8' });
const bundle = (code, words, input?) =>
  aegis(code, `bundle ${words} --key k.key --agent demo`, input);
const verify = (code, words, input?) =>
  aegis(code, `verify ${words} --public-key k.pub.pem`, input);
const timesIn = (name) => JSON.parse(read(name)).events.map(({ timestamp }) => timestamp);

function write(name, content) {
  mkdirSync(dirname(join(dir, name)), { recursive: true });
  writeFileSync(join(dir, name), content);
}

function aegis(code, words, input?) {
  const { status, stdout, stderr } = run(`${words} --json`, input);
  expect(status, stdout + stderr).toBe(code);
  return JSON.parse(stdout);
}

beforeAll(() => {
  aegis(0, 'keygen -o k');
  write(
    'log.jsonl',
    record('2027-01-02T08:00:00.125Z', { big: 'BIG', share: 0.1 }).replace('"BIG"', '1e20') +
      record(),
  );
  bundle(0, 'log.jsonl -o log.json');
});
afterAll(() => rmSync(dir, { recursive: true }));

describe('bundle', () => {
  test('keeps fractional times and large doubles, and lends a time to a record without one', () => {
    expect(timesIn('log.json')).toEqual(['2027-01-02T08:00:00.125Z', '2027-01-02T08:00:00.125Z']);
    expect(verify(0, 'log.json')).toMatchObject({
      valid: true,
      kind: 'log',
      events: 2,
      withheld: 0,
    });
  });

  test('reads a log and keys as Windows saves them', () => {
    for (const name of ['log.jsonl', 'k.key', 'k.pub.pem'])
      write(`w-${name}`, `\uFEFF${read(name).replaceAll('\n', '\r\n\r\n')}`);
    aegis(0, 'bundle w-log.jsonl --key w-k.key --agent demo -o w.json');
    aegis(0, 'verify w.json --public-key w-k.pub.pem');
    const hashes = (name) => JSON.parse(read(name)).events.map(({ payload_hash }) => payload_hash);
    expect(hashes('w.json')).toEqual(hashes('log.json'));
  });

  test('refuses a time that falls, and sorts on request', () => {
    const log = record('2027-01-02T09:00:00Z') + record('2027-01-02 10:30:00+02:00');
    expect(bundle(2, '- -o sorted.json', log).error).toMatchObject({
      message: expect.stringContaining('line 2'),
      hint: expect.stringContaining('--sort'),
    });
    expect(bundle(0, '- -o sorted.json --sort', log).moved).toBe(2);
    expect(timesIn('sorted.json')).toEqual([
      '2027-01-02T08:30:00.000Z',
      '2027-01-02T09:00:00.000Z',
    ]);
  });

  test("orders a folder's logs, reads zoneless times as UTC, and says so", () => {
    const logs = [
      { timestamp: '2026-03-06T09:06:32.663688' },
      { timestamp: '2026-03-06T09:06:32.663001', n: 1 },
    ];
    write('folder/a.json', JSON.stringify(logs[0], null, 2));
    write('folder/below/b.json', JSON.stringify(logs[1]));
    write('folder/notes.txt', 'not a log');
    const made = bundle(0, 'folder -o folder.json');
    expect(made).toMatchObject({ events: 2, zoneless: 2, skipped_files: ['notes.txt'] });
    expect(made.notes[0]).toContain('UTC');
    expect(timesIn('folder.json')[0]).toBe('2026-03-06T09:06:32.663Z');
    expect(JSON.parse(read('folder.json')).events.map(({ payload }) => payload)).toEqual(
      logs.toReversed(),
    );
  });

  test.each([
    ['{"event_type":"a","payload":{"n":9007199254740993}}', /line 3.*send it as a string/],
    ['{"event_type":"a","payload":{"n":1,"\\u006e":2}}', /line 3.*duplicate key/],
    ['{"event_type":"a","payload":"\\udc00"}', /line 3.*lone surrogate/],
    ['{"event_type":"a","payload":1,"level":"info"}', /line 3.*"level"/],
    ['{"event_type":"a","payload":1,"timestamp":"01/02/2027"}', /line 3.*ISO 8601/],
  ])('refuses %s, and leaves the output as it was', (line, cause) => {
    const before = [read('log.json'), readdirSync(dir)];
    expect(bundle(2, '- -o log.json', `${record()}\n${line}\n`).error.message).toMatch(cause);
    expect([read('log.json'), readdirSync(dir)]).toEqual(before);
  });

  test('signs no empty log, and replaces nothing that it reads', () => {
    expect(bundle(2, '- -o empty.json', '\n').error.message).toContain('nothing to bundle');
    expect(bundle(2, 'log.jsonl -o ./k.key').error.message).toContain('would replace');
    expect(verify(2, 'log.json --receipt log.json').error.message).toContain('would replace');
  });

  test.skipIf(!existsSync(LOGS))("takes all of DFAH-Bench's replay logs", () => {
    mkdirSync(join(dir, 'replay'));
    execFileSync('tar', ['-xf', LOGS, '-C', join(dir, 'replay')]);
    expect(bundle(0, 'replay -o replay.jsonl')).toMatchObject({ events: 2996, skipped_files: [] });
    expect(verify(0, 'replay.jsonl')).toMatchObject({ events: 2996, payloads: 2996 });
  });
});

describe('verify', () => {
  test('says in a receipt which bytes it checked, and that payloads were withheld', () => {
    bundle(0, 'log.jsonl -o withheld.jsonl --withhold');
    expect(run('verify withheld.jsonl --public-key k.pub.pem --receipt r.json').stdout).toMatch(
      /2 events checked[^]*0 checked, 2 withheld/,
    );
    const receipt = JSON.parse(read('r.json'));
    expect(receipt.evidence.sha256).toBe(
      createHash('sha256').update(read('withheld.jsonl')).digest('hex'),
    );
    expect(receipt.not_checked[0]).toContain('2 payloads withheld');
  });

  test('names the check and the event, in a receipt too', () => {
    const failed = { valid: false, events: 0, check: 'chain', seq_number: 1 };
    expect(verify(1, '- --receipt bad.json', read('log.json').replace('0.1', '0.2'))).toMatchObject(
      failed,
    );
    expect(JSON.parse(read('bad.json'))).toMatchObject({ ...failed, checked: [] });
  });

  test('refuses a demand that it cannot check, and a file that it cannot read', () => {
    expect(verify(2, 'log.json --witness w+00000000+AA==').error.message).toContain(
      'cannot be checked',
    );
    expect(verify(2, 'log.json --witnesses 1').error.message).toContain('cannot be met');
    expect(verify(2, '.').error.message).toContain('it is a folder');
  });

  test.each(['long.jsonl', 'long.json'])('gives the same verdicts on threads: %s', (name) => {
    const padding = 'x'.repeat(3000);
    bundle(
      0,
      `- -o ${name}`,
      Array.from({ length: 4000 }, (_, step) => record(undefined, { padding, step })).join(''),
    );
    expect(verify(0, name).events).toBe(4000);
    const lines = read(name).split('\n');
    write(
      `changed-${name}`,
      read(name).replace('"step":3000}', '"step":1}').replace('"step":3900}', '"step":1}'),
    );
    expect(verify(1, `changed-${name}`)).toMatchObject({ check: 'chain', seq_number: 3001 });
    write(`gap-${name}`, lines.toSpliced(2000, 500).join('\n'));
    expect(verify(1, `gap-${name}`)).toMatchObject({ check: 'chain', seq_number: 2000 });
  });
});
