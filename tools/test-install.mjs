// Installs the package as a user would, from `npm pack` and from a git URL (so: the last commit),
// in empty folders outside the checkout, and runs a release through each.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from './root.mjs';
import { smokeTest } from './smoke.mjs';

const SDK_USER = `import * as root from 'aegis';
import * as sdk from 'aegis/sdk';
console.log(JSON.stringify([root, sdk].map(({ verifyPermit }) => typeof verifyPermit)));
`;

const scratch = mkdtempSync(join(tmpdir(), 'aegis install '));
try {
  run('npm', ['pack', '--loglevel=error', '--pack-destination', scratch], ROOT);
  const [tarball] = readdirSync(scratch);
  checkInstall('tarball', join(scratch, tarball));
  checkInstall('git', `git+${pathToFileURL(ROOT).href}`);
} finally {
  rmSync(scratch, { recursive: true });
}

function checkInstall(name, source) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "private": true, "type": "module" }');
  run('npm', ['install', '--no-audit', '--no-fund', source], project);
  smokeTest([join(project, 'node_modules/.bin/aegis')], project);
  checkSdk(project);
  console.log(`Installed from ${name}: the cell, a release, the SDK and its types work.`);
}

function checkSdk(project) {
  for (const file of ['user.js', 'user.ts']) writeFileSync(join(project, file), SDK_USER);
  const exported = JSON.parse(run(process.execPath, ['user.js'], project));
  assert.deepEqual(exported, ['function', 'function']);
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
