import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MemoryStore } from '@aegis/protocol';
import type { TestLedger } from '@aegis/protocol/testing';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { Metrics, type RuntimeParts } from '../src/index.ts';

export const silentLog = pino({ enabled: false });

/** What a service's runtime needs besides a ledger and a clock. A failure is thrown into the test. */
export function runtimeParts(
  cell: TestLedger,
  name: string,
): Omit<RuntimeParts, 'ledger' | 'clock'> {
  const nothing = (): Promise<void> => Promise.resolve();
  return {
    trust: cell.trust,
    key: cell.key(name),
    shelf: new Map(),
    store: Object.assign(new MemoryStore(), { snapshot: nothing, close: nothing }),
    log: silentLog,
    metrics: new Metrics(),
    onFailure: (error) => {
      throw error;
    },
  };
}

/** A folder that is removed when the test ends. */
export function tempDir(): string {
  const dir = mkdtempSync(join(tmpdir(), 'aegis-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}
