import {
  closeSync,
  constants,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  openSync,
  readSync,
  writeSync,
} from 'node:fs';
import { SettingsError } from '@aegis/ledger';
import { PRIVATE_FILE } from '@aegis/ledger/files';

/** A file that only grows. What lies past the length that its owner last recorded is a torn write. */
export class AppendFile {
  private readonly descriptor: number;
  private isTrimmed = false;

  constructor(
    path: string,
    public length: number,
  ) {
    this.descriptor = openSync(path, constants.O_RDWR | constants.O_CREAT, PRIVATE_FILE);
    if (fstatSync(this.descriptor).size >= length) return;
    this.close();
    throw new SettingsError(
      `${path} is shorter than the ${length} bytes that were stored in it; put it back, or start a witness in a new folder`,
    );
  }

  append(bytes: Uint8Array): void {
    // Not on opening: after an alarm, what was never committed is evidence too.
    if (!this.isTrimmed) ftruncateSync(this.descriptor, this.length);
    this.isTrimmed = true;
    for (let done = 0; done < bytes.length;)
      done += writeSync(this.descriptor, bytes, done, bytes.length - done, this.length + done);
    this.length += bytes.length;
  }

  read(position: number, length: number): Buffer {
    const bytes = Buffer.alloc(length);
    readSync(this.descriptor, bytes, 0, length, position);
    return bytes;
  }

  sync(): void {
    fsyncSync(this.descriptor);
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
