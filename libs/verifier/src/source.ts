import { createHash, type Hash } from 'node:crypto';
import { createReadStream, statSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { EvidenceError } from '@aegis/evidence';
import { FileError } from './file-error.ts';

export const STDIN = '-';
/** The most that one line, event or document may hold. */
export const MAX_ITEM_BYTES = 16 * 1024 * 1024;

const CHUNK_BYTES = 256 * 1024;
const BYTE_ORDER_MARK = Buffer.from('\uFEFF');

export interface SourceOptions {
  /** Hashes the bytes as they are read, for `digest`. */
  hashed?: boolean;
  /** Hears how many bytes have been read, and of how many where that is known. */
  onProgress?: (bytesRead: number, size: number | undefined) => void;
}

/** The bytes of a file or stream, less a byte order mark. It can be previewed, and then read once. */
export class Source {
  readonly name: string;
  readonly size: number | undefined;
  bytesRead = 0;
  private readonly stream: Readable;
  private readonly input: AsyncIterator<Buffer, undefined>;
  private readonly previewed: Buffer[] = [];
  private readonly hash: Hash | undefined;
  private readonly onProgress: SourceOptions['onProgress'];

  /** @param path A file, or `-` for stdin. */
  static open(path: string, options: SourceOptions = {}): Source {
    if (path === STDIN) return new Source('stdin', process.stdin, options);
    try {
      const stat = statSync(path);
      const stream = createReadStream(path, { highWaterMark: CHUNK_BYTES });
      return new Source(path, stream, options, stat.isFile() ? stat.size : undefined);
    } catch (error) {
      throw new FileError('read', path, error);
    }
  }

  constructor(name: string, stream: Readable, options: SourceOptions = {}, size?: number) {
    this.name = name;
    this.size = size;
    // A fault before the first read is thrown by that read.
    this.stream = stream.on('error', () => undefined);
    this.input = stream[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>;
    this.hash = options.hashed ? createHash('sha256') : undefined;
    this.onProgress = options.onProgress;
  }

  /** Reads from the start, and keeps what it reads for `chunks`. */
  async *preview(): AsyncGenerator<Buffer, undefined> {
    yield* [...this.previewed];
    for (let chunk; (chunk = await this.next());) {
      this.previewed.push(chunk);
      yield chunk;
    }
  }

  async *chunks(): AsyncGenerator<Buffer, undefined> {
    for (let chunk; (chunk = this.previewed.shift() ?? (await this.next()));) yield chunk;
  }

  /** Reads whatever is left, and gives the SHA-256 of every byte, if the source is `hashed`. */
  async digest(): Promise<string | undefined> {
    if (this.hash) while (await this.read());
    return this.hash?.copy().digest('hex');
  }

  close(): void {
    this.stream.destroy();
  }

  private async next(): Promise<Buffer | undefined> {
    if (this.bytesRead > 0) return this.read();
    let start: Buffer = Buffer.alloc(0);
    for (let chunk; start.length < BYTE_ORDER_MARK.length && (chunk = await this.read());) {
      start = Buffer.concat([start, chunk]);
    }
    if (start.length === 0) return undefined;
    if (start[0] === 0xff || start[0] === 0xfe) {
      throw new EvidenceError('structure', 'the text is UTF-16 or UTF-32: save it as UTF-8');
    }
    return BYTE_ORDER_MARK.equals(start.subarray(0, 3)) ? start.subarray(3) : start;
  }

  private async read(): Promise<Buffer | undefined> {
    const { value: chunk } = await this.input.next().catch((error: unknown) => {
      throw new FileError('read', this.name, error);
    });
    if (chunk === undefined) return undefined;
    this.bytesRead += chunk.length;
    this.hash?.update(chunk);
    this.onProgress?.(this.bytesRead, this.size);
    return chunk;
  }
}

export function tooLong(what: string, maxBytes = MAX_ITEM_BYTES): EvidenceError {
  return new EvidenceError('structure', `${what} is longer than the limit of ${maxBytes} bytes`);
}
