import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

/** Starts a cell in `cwd` with the given command line, has one release permitted, saves its permit and the ledger, and stops it. */
export function smokeTest([program, ...prefix], cwd) {
  const aegis = (...args) => {
    const { status, stdout, error } = spawnSync(program, [...prefix, ...args, '--json'], {
      cwd,
      env: { ...process.env, AEGIS_DIR: join(cwd, '.aegis') },
      stdio: ['ignore', 'pipe', 'inherit'],
      encoding: 'utf8',
    });
    assert.equal(status, 0, `aegis ${args.join(' ')} failed: ${error?.message ?? stdout}`);
    return JSON.parse(stdout);
  };
  try {
    aegis('up', '--detach');
    const { outcome } = aegis('release', 'deploy', 'dev/web', '--permit', 'permit.json');
    assert.equal(outcome, 'permitted');
    aegis('export', '-o', 'ledger.jsonl');
  } finally {
    aegis('down');
  }
}
