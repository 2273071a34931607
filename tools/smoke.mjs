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
    assert.match(download(aegis('up', '--detach').console_url), /<title>AEGIS<\/title>/);
    const { outcome } = aegis('release', 'deploy', 'dev/web', '--permit', 'permit.json');
    assert.equal(outcome, 'permitted');
    aegis('export', '-o', 'ledger.jsonl');
  } finally {
    aegis('down');
  }
}

function download(url) {
  const script = 'fetch(process.argv[1]).then((reply) => reply.text()).then(console.log)';
  return spawnSync(process.execPath, ['--eval', script, url], {
    encoding: 'utf8',
    maxBuffer: 16 << 20,
  }).stdout;
}
