// Installs the package as a user would, from `npm pack` and from a git URL (so: the last commit),
// in empty folders outside the checkout, and runs a release through each. Then the same for
// the verifier's own package, with evidence that the full one makes.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from './root.mjs';
import { smokeTest } from './smoke.mjs';

const SDK_USER = `import * as root from 'aegis';
import * as sdk from 'aegis/sdk';
console.log(JSON.stringify([root, sdk].map(({ verifyPermit }) => typeof verifyPermit)));
`;

const VERIFIER_USER = `import { verifyFile } from 'aegis-verify';
const { valid, events } = await verifyFile('log.bundle.jsonl', { publicKey: 'signer.pub.pem' });
console.log(JSON.stringify([valid, events]));
`;
// Enough that the verifier starts its threads.
const LOG_EVENTS = 30_000;

const scratch = mkdtempSync(join(tmpdir(), 'aegis install '));
try {
  run('npm', ['pack', '--loglevel=error', '--pack-destination', scratch], ROOT);
  const [tarball] = readdirSync(scratch);
  checkInstall('tarball', join(scratch, tarball));
  checkInstall('git', `git+${pathToFileURL(ROOT).href}`);
  checkVerifier();
} finally {
  rmSync(scratch, { recursive: true });
}

function checkInstall(name, source) {
  const project = install(name, source);
  smokeTest([join(project, 'node_modules/.bin/aegis')], project);
  checkLibrary(project, SDK_USER, ['function', 'function']);
  console.log(`Installed from ${name}: the cell, a release, the SDK and its types work.`);
}

function checkVerifier() {
  run('npm', ['run', 'pack:verifier', '--', scratch], ROOT);
  const tarball = readdirSync(scratch).find((name) => name.startsWith('aegis-verify-'));
  const project = install('verifier', join(scratch, tarball));
  const installed = readdirSync(join(project, 'node_modules'));
  assert.deepEqual(
    installed.filter((name) => /lmdb|chdb|nest|nats/.test(name)),
    [],
  );
  const own = join(project, 'node_modules/aegis-verify');
  for (const file of readdirSync(own).filter((name) => name.endsWith('.js'))) {
    assert.doesNotMatch(
      readFileSync(join(own, file), 'utf8'),
      /(node_modules\/|from ")(lmdb|chdb|@nestjs|@nats-io)/,
      file,
    );
  }

  const aegis = (words) =>
    run(process.execPath, [join(ROOT, 'dist/aegis.js'), ...words.split(' ')], project);
  writeFileSync(
    join(project, 'log.jsonl'),
    '{"event_type":"step","payload":{}}\n'.repeat(LOG_EVENTS),
  );
  aegis('keygen -o signer');
  aegis('bundle log.jsonl --key signer.key --agent demo -o log.bundle.jsonl');
  const program = join(project, 'node_modules/.bin/aegis-verify');
  const verify = (file) =>
    spawnSync(program, [file, '--public-key', 'signer.pub.pem', '--json'], { cwd: project });
  assert.equal(JSON.parse(verify('log.bundle.jsonl').stdout).events, LOG_EVENTS);
  assert.equal(verify(join(ROOT, 'spec/vectors/bundles/plain.json')).status, 1);
  assert.equal(verify('missing.json').status, 2);
  for (const file of ['permit.json', 'ledger.jsonl']) {
    const args = [file, '--trust', '.aegis/trust.json', '--json'];
    assert.equal(JSON.parse(run(program, args, join(scratch, 'tarball'))).valid, true, file);
  }
  checkLibrary(project, VERIFIER_USER, [true, LOG_EVENTS]);
  console.log('Installed aegis-verify: the command, the library and its types work.');
}

function install(name, source) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "private": true, "type": "module" }');
  run('npm', ['install', '--no-audit', '--no-fund', source], project);
  return project;
}

function checkLibrary(project, program, expected) {
  for (const file of ['user.js', 'user.ts']) writeFileSync(join(project, file), program);
  assert.deepEqual(JSON.parse(run(process.execPath, ['user.js'], project)), expected);
  // Without skipLibCheck, this fails if the declarations name a package that is not installed.
  const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--types', 'node', '--typeRoots'];
  const tsc = join(ROOT, 'node_modules/.bin/tsc');
  execFileSync(tsc, [...flags, join(ROOT, 'node_modules/@types'), 'user.ts'], {
    cwd: project,
    stdio: 'inherit',
  });
}

function run(program, args, cwd) {
  return execFileSync(program, args, { cwd, stdio: ['ignore', 'pipe', 'inherit'] }).toString();
}
