import { hash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './run.ts';

const VERSION = 'v2.14.5';
const RELEASE_URL = `https://github.com/nats-io/nats-server/releases/download/${VERSION}`;
const DOWNLOAD_TIMEOUT_MS = 300_000;

// Go's names, where they differ from Node's.
const GO_ARCH: Partial<Record<NodeJS.Architecture, string>> = {
  x64: 'amd64',
  ia32: '386',
  arm: 'arm7',
  ppc64: 'ppc64le',
};

export const RELEASE_NAME = `nats-server-${VERSION}-${process.platform}-${GO_ARCH[process.arch] ?? process.arch}`;

/** Unpacks the makers' release in `workDir`, once it matches their SHA256SUMS. */
export async function fetchRelease(workDir: string, releaseUrl = RELEASE_URL): Promise<string> {
  const archiveName = `${RELEASE_NAME}.tar.gz`;
  const sums = (await download(`${releaseUrl}/SHA256SUMS`)).toString().split('\n');
  const archive = await download(`${releaseUrl}/${archiveName}`);
  if (!sums.includes(`${hash('sha256', archive)}  ${archiveName}`)) {
    throw new Error(`${archiveName} does not match the release's SHA256SUMS`);
  }
  writeFileSync(join(workDir, archiveName), archive);
  await run('tar', ['-xzf', archiveName], workDir);
  return join(workDir, RELEASE_NAME, 'nats-server');
}

async function download(url: string): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) }).catch(
    (cause: unknown) => {
      throw new Error(`${url} cannot be reached`, { cause });
    },
  );
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}
