import { existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './run.ts';

const KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';
const OS_RELEASE = '/etc/os-release';

export interface DebianProgram {
  suite: string;
  package: string;
  /** Where the package puts it. */
  path: string;
}

export function isDebian(): boolean {
  return existsSync(OS_RELEASE) && /^ID=debian$/m.test(readFileSync(OS_RELEASE, 'utf8'));
}

/** Unpacks Debian's package in `workDir`. apt checks its signature, and needs no root for this. */
export async function fetchDebianPackage(workDir: string, program: DebianProgram): Promise<string> {
  const mirror = pickMirror(
    await run('apt-get', [
      'indextargets',
      '--no-release-info',
      '--format',
      '$(RELEASE) $(REPO_URI)',
      'Created-By: Packages',
      'Component: main',
    ]),
  );
  const config = ['-qq', '-c', writePrivateAptConfig(workDir, mirror, program.suite)];
  await run('apt-get', [...config, 'update'], workDir);
  await run('apt-get', [...config, 'download', program.package], workDir);
  const packages = readdirSync(workDir).filter((name) => name.endsWith('.deb'));
  await run('dpkg-deb', ['-x', ...packages, 'unpacked'], workDir);
  return join(workDir, 'unpacked', program.path);
}

/** Picks Debian's own archive from lines of "suite URI", among security and vendors' archives. */
export function pickMirror(targets: string): string {
  // A suite with a suffix (-security, -pgdg) may live in an archive of its own.
  const uris = [...targets.matchAll(/^[a-z]+ (\S+)$/gm)].map(([, uri = '']) => uri);
  const mirror = uris.find((uri) => /\/debian(\.list)?\/?$/.test(uri)) ?? uris[0];
  if (mirror === undefined) throw new Error("apt's sources name no Debian mirror");
  return mirror;
}

/** Keeps the machine's proxy and login settings, and none of its sources, state or hooks. */
function writePrivateAptConfig(workDir: string, mirror: string, suite: string): string {
  for (const dir of ['lists/partial', 'cache', 'sources.list.d']) {
    mkdirSync(join(workDir, dir), { recursive: true });
  }
  const source = `deb [signed-by=${KEYRING} target=Packages] ${mirror} ${suite} main\n`;
  writeFileSync(join(workDir, 'sources.list'), source);
  const file = join(workDir, 'apt.conf');
  writeFileSync(
    file,
    `Dir::Etc::SourceList "${workDir}/sources.list";
Dir::Etc::SourceParts "${workDir}/sources.list.d";
Dir::State::Lists "${workDir}/lists";
Dir::Cache "${workDir}/cache";
APT::Update::Error-Mode "any";
#clear APT::Default-Release;
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
`,
  );
  return file;
}
