import { execFileSync, spawnSync } from 'node:child_process';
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
import { join } from 'node:path';
import { EvidenceError, publicKeyFromPem } from '@aegis/evidence';
import { Source, verifyBundle } from '@aegis/verifier';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { ROOT } from './support/cell.ts';

const SCRIPT = join(ROOT, 'spec/verify_bundle.py');
const VECTORS = join(ROOT, 'spec/vectors/bundles');
const VECTOR_KEY = join(VECTORS, 'key.pub.pem');
const DFAH_LOGS = join(ROOT, '../shared/data/dfah/replay-logs.tar.gz');
const VENV = join(ROOT, '.cache/python-verifier');
const PYTHON = join(VENV, 'bin/python');
const VERIFY_MANY = `import json, sys, verify_bundle as v
key = v.read_key(sys.argv[1])
print(json.dumps([v.verify(path, key) for path in json.load(sys.stdin)]))`;

interface Verdict {
  valid: boolean;
  events?: number;
  check?: string;
  seq_number?: number | null;
}

const dir = mkdtempSync(join(tmpdir(), 'aegis-python-'));
const aegis = (...args: string[]) =>
  execFileSync(process.execPath, [join(ROOT, 'dist/aegis.js'), ...args], {
    cwd: dir,
    stdio: 'pipe',
  });

beforeAll(() => {
  const [, dependencies = ''] = /^# dependencies = (.*)$/m.exec(readFileSync(SCRIPT, 'utf8')) ?? [];
  if (!existsSync(PYTHON)) execFileSync('python3', ['-m', 'venv', VENV]);
  execFileSync(PYTHON, ['-m', 'pip', 'install', '--quiet', ...JSON.parse(dependencies)]);
  aegis('keygen', '-o', 'signer');
});
afterAll(() => rmSync(dir, { recursive: true }));

function inPython(files: string[], key: string): Verdict[] {
  const options = {
    cwd: join(ROOT, 'spec'),
    input: JSON.stringify(files),
    encoding: 'utf8',
  } as const;
  return JSON.parse(execFileSync(PYTHON, ['-B', '-c', VERIFY_MANY, key], options));
}

async function inTypeScript(file: string, key: string): Promise<Verdict> {
  const source = Source.open(file);
  try {
    const { events } = await verifyBundle(source, {
      publicKey: publicKeyFromPem(readFileSync(key, 'utf8')),
    });
    return { valid: true, events };
  } catch (error) {
    if (!(error instanceof EvidenceError)) throw error;
    return { valid: false, check: error.check, seq_number: error.seqNumber ?? null };
  } finally {
    source.close();
  }
}

async function agreedOn(files: string[], key: string): Promise<Verdict[]> {
  const verdicts = inPython(files, key);
  for (const [index, file] of files.entries()) {
    const [python, ours] = [verdicts[index]!, await inTypeScript(file, key)];
    const isOpenCase = file.endsWith('.json') && python.seq_number === null && breaksGrammar(file);
    expect
      .soft(python, `${file}\n${readFileSync(file, 'utf8').slice(0, 3000)}`)
      .toMatchObject(isOpenCase ? { valid: ours.valid } : ours);
  }
  return verdicts;
}

function breaksGrammar(file: string): boolean {
  try {
    JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file)));
    return false;
  } catch {
    return true;
  }
}

async function bundleAndAgree(input: string): Promise<Verdict[]> {
  const files = ['json', 'jsonl'].map((ending) => join(dir, `bundle.${ending}`));
  for (const file of files)
    aegis('bundle', input, '--key', 'signer.key', '--agent', 'é😀', '-o', file);
  return agreedOn(files, join(dir, 'signer.pub.pem'));
}

it('gives the expected result on each vector', async () => {
  const expected: { file: string }[] = JSON.parse(
    readFileSync(join(VECTORS, 'expected.json'), 'utf8'),
  );
  const verdicts = await agreedOn(
    expected.map(({ file }) => join(VECTORS, file)),
    VECTOR_KEY,
  );
  expect(
    verdicts.map((verdict, index) => ({ file: expected[index]!.file, ...verdict })),
  ).toMatchObject(expected);
});

it.each([
  ['plain.json', 'key.pub.pem', 0],
  ['payload-changed.jsonl', 'key.pub.pem', 1],
  ['absent.json', 'key.pub.pem', 2],
  ['plain.json', 'plain.json', 2],
])('exits as aegis verify does on %s under %s', (file, key, code) => {
  const args = [join(VECTORS, file), '--public-key', join(VECTORS, key)];
  const python = spawnSync(PYTHON, [SCRIPT, ...args]);
  const ours = spawnSync(process.execPath, [
    join(ROOT, 'dist/aegis.js'),
    '--json',
    'verify',
    ...args,
  ]);
  expect([python.status, ours.status]).toEqual([code, code]);
  if (code === 2) return;
  const { reason, ...printed } = JSON.parse(String(python.stdout));
  expect(JSON.parse(String(ours.stdout)), reason).toMatchObject(printed);
});

it('accepts bundles of awkward values', async () => {
  const doubles = fc.sample(fc.double({ noNaN: true, noDefaultInfinity: true }), {
    seed: 1,
    numRuns: 2000,
  });
  const powers = Array.from({ length: 60 }, (_, index) => 1.25 * 10 ** (index - 30));
  const texts = fc.sample(
    fc.dictionary(fc.string({ unit: 'binary' }), fc.string({ unit: 'binary-ascii' })),
    { seed: 1, numRuns: 100 },
  );
  const payloads = [
    `[${[...doubles, ...powers].map((value) => value.toExponential()).join()}]`,
    '[-0, 0.0, 1E2, 1e20, 1e21, 1e-6, 1e-7, 5e-324, 9007199254740991, 9007199254740993.0]',
    '{"\\ufb33":1,"😀":2,"10":3,"9":4,"":5,"__proto__":6,"toJSON":7,"\\u007f\\u2028":null}',
    ...texts.map((value) => JSON.stringify(value)),
  ];
  writeFileSync(
    join(dir, 'awkward.jsonl'),
    payloads.map((payload) => `{"event_type":"é😀","payload":${payload}}\n`).join(''),
  );
  expect(await bundleAndAgree('awkward.jsonl')).toMatchObject(
    Array(2).fill({ valid: true, events: payloads.length }),
  );
});

it.skipIf(!existsSync(DFAH_LOGS))("accepts bundles of DFAH-Bench's replay logs", async () => {
  mkdirSync(join(dir, 'logs'));
  execFileSync('tar', ['-xzf', DFAH_LOGS, '-C', join(dir, 'logs')]);
  const events = readdirSync(join(dir, 'logs'), { recursive: true }).filter((name) =>
    String(name).endsWith('.json'),
  ).length;
  expect(await bundleAndAgree('logs')).toMatchObject(Array(2).fill({ valid: true, events }));
});

it('agrees on mutated bundles', async () => {
  const names = ['plain', 'pretty', 'payload-kinds', 'withheld'].flatMap((name) => [
    `${name}.json`,
    `${name}.jsonl`,
  ]);
  const pieces = [
    '',
    ' ',
    '\n',
    '\r',
    '0',
    '1',
    'a',
    'A',
    '"',
    ',',
    '{',
    '}',
    ']',
    '.0',
    'e400',
    '\\ud800',
    '\xff',
    '"x":1,',
  ];
  const mutation = fc.tuple(
    fc.constantFrom(...names),
    fc.noBias(fc.nat(99_999)),
    fc.nat(1),
    fc.constantFrom(...pieces),
  );
  const files = fc
    .sample(mutation, { seed: 1, numRuns: 800 })
    .map(([name, place, dropped, piece], index) => {
      const text = readFileSync(join(VECTORS, name), 'latin1');
      const at = place % text.length;
      const file = join(dir, `${index}-${name}`);
      writeFileSync(file, text.slice(0, at) + piece + text.slice(at + dropped), 'latin1');
      return file;
    });
  const checks = new Set((await agreedOn(files, VECTOR_KEY)).map(({ check }) => check));
  expect(checks).toEqual(new Set([undefined, 'structure', 'chain', 'certificate', 'signature']));
});
