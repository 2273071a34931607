import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { witnessStatus, type WitnessStatus } from '@aegis/cell';
import { expect } from 'vitest';
import { eventually, ROOT, type TestCell } from './cell.ts';

/** `aegis witness run`, given only what another party would have. */
export class TestWitness {
  log: Record<string, unknown>[] = [];
  private running: { child: ChildProcess; closed: Promise<unknown[]> } | undefined;

  constructor(
    readonly dir: string,
    private readonly cell: TestCell,
  ) {}

  async start(...flags: string[]): Promise<void> {
    const { url, paths } = this.cell;
    const given = ['--url', url, '--trust', paths.trustFile, '--key', paths.keyFile('auditor')];
    const argv = [join(ROOT, 'dist/aegis.js'), 'witness', 'run', this.dir, ...given, ...flags];
    const child = spawn(process.execPath, argv);
    this.running = { child, closed: once(child, 'close') };
    this.log = [];
    createInterface({ input: child.stderr }).on('line', (line) => this.log.push(JSON.parse(line)));
    await once(child.stdout, 'data');
  }

  /** Gives the exit code. */
  async stop(): Promise<unknown> {
    this.running?.child.kill();
    return this.exited();
  }

  async exited(): Promise<unknown> {
    return (await this.running?.closed)?.[0];
  }

  status(): Promise<WitnessStatus> {
    return witnessStatus(this.dir);
  }

  until(expected: object): Promise<WitnessStatus> {
    return eventually(async () => {
      const status = await this.status();
      expect(status).toMatchObject(expected);
      return status;
    });
  }

  /** Waits until it has cosigned all that the cell holds now. */
  async caughtUp(): Promise<WitnessStatus> {
    let last = 0;
    for await (const { sequence } of this.cell.admin.evidence.ledger()) last = sequence;
    return eventually(async () => {
      const status = await this.status();
      expect(status.cosigned, status.reason).toBeGreaterThanOrEqual(last - 1);
      return status;
    });
  }

  async get(path: string): Promise<{ status: number; body: string }> {
    const response = await fetch(`${(await this.status()).url}${path}`);
    return { status: response.status, body: await response.text() };
  }
}
