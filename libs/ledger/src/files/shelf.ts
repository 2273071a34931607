import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { loadJson, makeDir, saveJson } from './durable-files.ts';

/** The few things that a service keeps outside NATS and cannot rebuild. A write is on disk when it returns. */
export interface Shelf {
  get(name: string): unknown;
  set(name: string, value: unknown): unknown;
  delete(name: string): unknown;
  keys(): Iterable<string>;
}

/** What the shelves of the anchored services and the signers hold, besides keys and stops. */
export const SHELVED = {
  head: 'head',
  restore: 'restore',
  recovery: 'recovery',
  recoveryOutcome: 'recovery-outcome',
} as const;

const SUFFIX = '.json';

export class FolderShelf implements Shelf {
  constructor(private readonly dir: string) {
    makeDir(dir);
  }

  get(name: string): unknown {
    return loadJson(join(this.dir, name + SUFFIX));
  }

  set(name: string, value: unknown): void {
    saveJson(join(this.dir, name + SUFFIX), value);
  }

  delete(name: string): void {
    rmSync(join(this.dir, name + SUFFIX), { force: true });
  }

  keys(): string[] {
    return readdirSync(this.dir).flatMap((file) =>
      file.endsWith(SUFFIX) ? file.slice(0, -SUFFIX.length) : [],
    );
  }
}
