import { getSystemErrorMap } from 'node:util';

/** A file that cannot be read or written, which says nothing about the evidence in it. */
export class FileError extends Error {
  override readonly name = 'FileError';
  readonly path: string;

  constructor(verb: 'read' | 'write', path: string, cause: unknown) {
    const { code, errno = 0, message } = cause as NodeJS.ErrnoException;
    const why = code === 'EISDIR' ? 'it is a folder' : getSystemErrorMap().get(errno)?.[1];
    super(`cannot ${verb} ${path}: ${why ?? message}`, { cause });
    this.path = path;
  }
}
