import { createReadStream } from 'node:fs';
import { decodeUtf8, EvidenceError, JsonError, parseStrictJson, type Json } from '@aegis/evidence';
// Not the whole library, whose schemas would double the time that `verify` takes to start.
import { BOUNDS } from '@aegis/protocol/bounds';
import { STDIN } from '@aegis/verifier';
import { CliError } from './errors.ts';
import { fileError } from './files.ts';
import { promptHidden } from './terminal/prompt.ts';

export { STDIN };

/** Reads a file or stdin, and stops as soon as it is past the limit. */
export async function readBytes(path: string, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    const stream = path === STDIN ? process.stdin : createReadStream(path);
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxBytes) break;
    }
  } catch (error) {
    throw fileError('read', nameOf(path), error);
  }
  if (size <= maxBytes) return Buffer.concat(chunks);
  throw new CliError('too_large', `${nameOf(path)} is too large: the limit is ${maxBytes} bytes`);
}

/** Reads text and parses it. Whatever is wrong with it is reported under the file's name. */
export async function readParsed<T>(
  path: string,
  parse: (text: string) => T,
  maxBytes: number = BOUNDS.messageBytes,
): Promise<T> {
  const bytes = await readBytes(path, maxBytes);
  try {
    return parse(decodeUtf8(bytes));
  } catch (error) {
    if (!(error instanceof EvidenceError || error instanceof JsonError)) throw error;
    throw new CliError('bad_file', `${nameOf(path)}: ${error.message}`);
  }
}

export function readText(path: string, maxBytes?: number): Promise<string> {
  return readParsed(path, (text) => text, maxBytes);
}

/** The value of a flag that takes JSON, `@FILE` or `@-`. */
export async function readJsonFlag(flag: string, value: string): Promise<Json> {
  if (/^@./.test(value)) return readParsed(value.slice(1), parseStrictJson);
  try {
    return parseStrictJson(value);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    throw new CliError('usage', `${flag} is not valid JSON: ${error.message}`, {
      hint: `Quote it for the shell, as in ${flag} '{"name":"text"}', or name a file: ${flag} @FILE`,
    });
  }
}

/** A value that must stay out of the command line: piped in less one newline, or typed unseen. */
export async function readConfidential(what: string): Promise<string> {
  if (process.stdin.isTTY) return promptHidden(`${what} (not shown): `);
  return (await readText(STDIN, BOUNDS.secretBytes + '\r\n'.length)).replace(/\r?\n$/, '');
}

export function nameOf(path: string): string {
  return path === STDIN ? 'stdin' : path;
}
