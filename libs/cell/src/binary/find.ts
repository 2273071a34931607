import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { CellError } from '../error.ts';
import { saveFile } from '@aegis/ledger/files';
import { fetchDebianPackage, isDebian } from './debian.ts';
import { fetchRelease } from './release.ts';
import { run } from './run.ts';

// Before 2.14 JetStream ignores a failed sync, and acknowledges the write.
const MIN_MINOR_VERSION = 14;
const WANTED = `nats-server 2.${MIN_MINOR_VERSION} or later`;
// The first suite with a recent nats-server. Its package runs on Debian 12 too.
const DEBIAN_NATS = { suite: 'forky', package: 'nats-server', path: 'usr/sbin/nats-server' };

export interface FindOptions {
  onProgress?: (message: string) => void;
  env?: NodeJS.ProcessEnv;
  /** Puts a nats-server somewhere in `workDir`, and returns its path. */
  download?: (workDir: string) => Promise<string>;
}

/** The path of a recent nats-server: from PATH, else from the user's cache, else fetched into it. */
export async function findNatsServer({
  onProgress,
  env = process.env,
  download = isDebian()
    ? (workDir): Promise<string> => fetchDebianPackage(workDir, DEBIAN_NATS)
    : fetchRelease,
}: FindOptions = {}): Promise<string> {
  const cacheDir = resolve(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'aegis');
  for (const dir of [...(env.PATH ?? '').split(delimiter).filter(Boolean), cacheDir]) {
    const candidate = resolve(dir, 'nats-server');
    if (await isRecent(candidate)) return candidate;
  }

  onProgress?.(`Fetching nats-server into ${cacheDir}`);
  const cached = join(cacheDir, 'nats-server');
  const workDir = mkdtempSync(join(tmpdir(), 'aegis-nats-'));
  try {
    saveFile(cached, readFileSync(await download(workDir)), 0o755);
    if (!(await isRecent(cached))) throw new Error('what arrived is too old, or does not run here');
    return cached;
  } catch (cause) {
    throw new CellError(
      'nats_unavailable',
      `Could not fetch nats-server: ${(cause as Error).message.trim()}\nPut ${WANTED} on PATH, and try again.`,
      { cause },
    );
  } finally {
    rmSync(workDir, { recursive: true, force: true });
  }
}

async function isRecent(program: string): Promise<boolean> {
  const output = await run(program, ['--version']).catch(() => '');
  const [major = 0, minor = 0] = /v(\d+)\.(\d+)/.exec(output)?.slice(1).map(Number) ?? [];
  return major > 2 || (major === 2 && minor >= MIN_MINOR_VERSION);
}
