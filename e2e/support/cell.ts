import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { cellPaths, cellStatus, type ServiceStatus } from '@aegis/cell';
import {
  configResource,
  CONFIGURE_ACTION,
  POLICY_RESOURCE,
  type IdentitySection,
} from '@aegis/protocol';
import {
  connect,
  generateSigningKey,
  readProfile,
  type AegisClient,
  type ConnectOptions,
  type Json,
  type Profile,
  type ReleaseResult,
} from '@aegis/sdk';
import { expect, vi } from 'vitest';

export const ROOT = fileURLToPath(new URL('../../', import.meta.url));
export const run = promisify(execFile);

type ClientOptions = Pick<ConnectOptions, 'transport' | 'timeoutMs'>;

/** A throwaway starter cell from dist/, started and stopped as a user does it. */
export class TestCell {
  readonly paths = cellPaths(realpathSync(mkdtempSync(join(tmpdir(), 'aegis-e2e-'))));
  /** The starter cell's operator. Set by `up`. */
  admin!: AegisClient;
  private adminProfile!: Profile;
  private clients: AegisClient[] = [];

  get url(): string {
    return this.adminProfile.url;
  }

  get trust(): Profile['trust'] {
    return this.adminProfile.trust;
  }

  /** @param env Added to that of the cell's processes, such as a model's address. */
  constructor(private readonly env: Record<string, string> = {}) {}

  async up(): Promise<void> {
    await this.aegis('up', '--detach', '--json');
    this.adminProfile = await readProfile(this.paths.dir, 'admin');
    this.admin = await this.connect(this.adminProfile, { transport: 'http' });
  }

  /** Closes every client too. */
  async down(): Promise<void> {
    await Promise.all(this.clients.splice(0).map((client) => client.close()));
    await this.aegis('down');
  }

  async remove(): Promise<void> {
    await this.down();
    rmSync(this.paths.dir, { recursive: true });
  }

  async connect(profile: Profile, options: ClientOptions = {}): Promise<AegisClient> {
    const client = await connect({ ...profile, url: this.url, ...options });
    this.clients.push(client);
    return client;
  }

  /** Registers a new key through the gate. */
  async enrol(agent: string, section: IdentitySection = 'agents'): Promise<Profile> {
    const key = generateSigningKey();
    await this.configure(configResource(section, agent), { keys: [key.publicKey], groups: [] });
    return { url: this.url, trust: this.trust, agent, key };
  }

  /** Sets an entry under `aegis/`, or deletes it when no document is given. */
  configure(resource: string, document?: Json): Promise<ReleaseResult> {
    const changes = [document === undefined ? { delete: resource } : { set: resource, document }];
    return this.admin.release({ action: CONFIGURE_ACTION, resource, changes });
  }

  applyPolicy(source: string): Promise<ReleaseResult> {
    return this.configure(POLICY_RESOURCE, { source });
  }

  async services(): Promise<ServiceStatus[]> {
    return (await cellStatus(this.paths.dir))?.services ?? [];
  }

  /** Signals one of this cell's processes, and gives its pid. */
  async signal(name: string, signal: NodeJS.Signals): Promise<number> {
    const pid = (await this.services()).find((service) => service.name === name)?.pid;
    if (!pid) throw new Error(`${name} is not running`);
    process.kill(pid, signal);
    return pid;
  }

  /** Runs a task while one of this cell's processes is suspended. */
  async whilePaused<T>(name: string, task: () => T | Promise<T>): Promise<T> {
    const pid = await this.signal(name, 'SIGSTOP');
    try {
      return await task();
    } finally {
      process.kill(pid, 'SIGCONT');
    }
  }

  /** Waits until every service is ready, and none is the process `gonePid`. */
  untilReady(gonePid?: number): Promise<void> {
    return eventually(async () => {
      const services = await this.services();
      expect(services).not.toEqual([]);
      expect(services.filter(({ ready, pid }) => !ready || pid === gonePid)).toEqual([]);
    });
  }

  /** Searches the whole folder: NATS's store, indexes, logs and custody's files. */
  filesHolding(text: string): string[] {
    return readdirSync(this.paths.dir, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .filter((file) => readIfPresent(file).includes(text));
  }

  private aegis(...args: string[]): Promise<unknown> {
    return run(process.execPath, [join(ROOT, 'dist/aegis.js'), '--dir', this.paths.dir, ...args], {
      env: { ...process.env, ...this.env },
    });
  }
}

export function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: 45_000, interval: 100 });
}

export function times<T>(count: number, task: (index: number) => Promise<T>): Promise<T[]> {
  return Promise.all(Array.from({ length: count }, (_, index) => task(index)));
}

/** Runs the first `js` block of a page of the manual against a cell, and gives what it prints. */
export async function runExampleOf(page: string, { paths }: TestCell): Promise<string> {
  const [, code = ''] = /```js\n(.*?)```/s.exec(readFileSync(join(ROOT, page), 'utf8')) ?? [];
  const options = { cwd: ROOT, env: { ...process.env, AEGIS_DIR: paths.dir }, timeout: 60_000 };
  return (await run(process.execPath, ['--input-type=module', '--eval', code], options)).stdout;
}

/** A running cell renames its temporary files. */
function readIfPresent(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return Buffer.alloc(0);
    throw error;
  }
}
