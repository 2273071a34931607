import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

/** Starts a cell in `cwd` with the given command line, has one release permitted, and stops it. */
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
    assert.equal(aegis('release', 'deploy', 'dev/web').outcome, 'permitted');
  } finally {
    aegis('down');
  }
}
