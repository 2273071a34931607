import { mkdirSync } from 'node:fs';
import type { Archive, Store, Table } from '@aegis/protocol';
import { open, type RootDatabase } from 'lmdb';
import { DiskArchive } from './disk-archive.ts';
import { DiskTable } from './disk-table.ts';

export interface SnapshotStore extends Store {
  /** Saves every row that has changed, all or none. One snapshot runs at a time. */
  snapshot(): Promise<void>;
  close(): Promise<void>;
}

/** A reader's snapshot and index, in LMDB. Between snapshots, changes live in memory only. */
export class DiskStore implements SnapshotStore {
  private readonly root: RootDatabase;
  private readonly parts: (DiskTable<unknown> | DiskArchive<unknown>)[] = [];

  constructor(dir: string) {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    // JSON, because the default MessagePack encoder renames a `__proto__` key in a user's document.
    this.root = open({ path: dir, noSubdir: false, maxDbs: 64, encoding: 'json' });
  }

  table<Row>(name: string): Table<Row> {
    const table = new DiskTable<Row>(this.root.openDB({ name, encoding: 'json' }));
    this.parts.push(table);
    return table;
  }

  archive<Row>(name: string): Archive<Row> {
    const archive = new DiskArchive<Row>(this.root.openDB({ name, encoding: 'json' }));
    this.parts.push(archive);
    return archive;
  }

  async snapshot(): Promise<void> {
    // The rows are encoded here and now, and written in one transaction on LMDB's own thread.
    await this.root.batch(() => {
      for (const part of this.parts) part.write();
    });
    for (const part of this.parts) part.written();
  }

  close(): Promise<void> {
    return this.root.close();
  }
}
