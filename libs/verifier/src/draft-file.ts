import { randomUUID } from 'node:crypto';
import {
  closeSync,
  fsyncSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { FileError } from './file-error.ts';

const PRIVATE_FILE = 0o600;
const BUFFER_BYTES = 256 * 1024;

/** A file that appears whole or not at all. It is written beside its place, and only its owner can read it. */
export class DraftFile {
  private readonly path: string;
  private readonly draftPath: string;
  private descriptor: number | undefined;
  private pending = '';

  constructor(path: string) {
    this.path = path;
    this.draftPath = join(dirname(path), `.aegis-${randomUUID()}.tmp`);
    this.descriptor = this.guarded(() => {
      // Renaming onto a device or a pipe would replace it.
      const found = statSync(path, { throwIfNoEntry: false });
      if (found && !found.isFile())
        throw new Error(found.isDirectory() ? 'it is a folder' : 'it is not a regular file');
      return openSync(this.draftPath, 'wx+', PRIVATE_FILE);
    });
  }

  /** Takes the draft's name away, so that nothing is left however the process ends. It can then only be read back. */
  asScratch(): this {
    this.guarded(() => rmSync(this.draftPath));
    return this;
  }

  write(content: string | Uint8Array): void {
    if (typeof content === 'string') this.pending += content;
    if (typeof content !== 'string' || this.pending.length >= BUFFER_BYTES) this.flush();
    if (typeof content !== 'string')
      this.guarded(() => writeFileSync(this.descriptor as number, content));
  }

  /** What has been written. Each chunk is overwritten by the next. */
  *readBack(): Generator<Buffer> {
    this.flush();
    const chunk = Buffer.allocUnsafe(BUFFER_BYTES);
    for (let at = 0, length; (length = this.readAt(at, chunk)) > 0; at += length)
      yield chunk.subarray(0, length);
  }

  /** Fills the buffer from a place in what has been written, and says how far. */
  readAt(position: number, buffer: Buffer): number {
    this.flush();
    return this.guarded(() =>
      readSync(this.descriptor as number, buffer, 0, buffer.length, position),
    );
  }

  commit(): void {
    try {
      this.flush();
      this.guarded(() => {
        fsyncSync(this.descriptor as number);
        renameSync(this.draftPath, this.path);
      });
    } finally {
      this.discard();
    }
  }

  /** Harmless after `commit`, so it suits a `finally`. */
  discard(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
    rmSync(this.draftPath, { force: true });
  }

  private flush(): void {
    if (this.pending === '') return;
    this.guarded(() => writeFileSync(this.descriptor as number, this.pending));
    this.pending = '';
  }

  private guarded<T>(operation: () => T): T {
    try {
      return operation();
    } catch (error) {
      throw new FileError('write', this.path, error);
    }
  }
}
