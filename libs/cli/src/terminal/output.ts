import { EXIT } from '../errors.ts';
import { renderLines, styled, visible, type Line } from './text.ts';

/** What a command has to say, in both forms. */
export interface Result {
  json: unknown;
  text: Line[];
  /** Written as it is in place of `text` when stdout is a file or a pipe. */
  verbatim?: string;
  exitCode?: number;
}

// Read here rather than by the parser, since it also governs how a failure to parse is printed.
export const wantsJson =
  process.argv.find((word) => word === '--json' || word === '--') === '--json';

/** The process is left to end by itself, so that a slow reader still gets all of the output. */
export function printResult({ json, text, verbatim, exitCode = EXIT.done }: Result): void {
  process.exitCode = exitCode;
  if (wantsJson) writeJson(json);
  else if (verbatim !== undefined && !process.stdout.isTTY) process.stdout.write(verbatim);
  else writeLines(process.stdout, text);
}

export function printFailure({ json, text, exitCode }: Result): void {
  process.exitCode = exitCode;
  if (wantsJson) writeJson(json);
  writeLines(process.stderr, text);
}

export function printProgress(message: string): void {
  printAside([styled('dim', message)]);
}

/** For a person, where stdout is taken or the command has yet to end. */
export function printAside(lines: Line[]): void {
  writeLines(process.stderr, lines);
}

/** Prints one value of a stream, and resolves with whether anyone still reads it. */
export function printJsonLine(value: unknown): Promise<boolean> {
  return new Promise((resolve) => {
    process.stdout.write(`${visible(JSON.stringify(value))}\n`, (error) => resolve(!error));
  });
}

/** A reader that has left, as `head` does, is no failure. A full disk is. */
export function watchStreams(): void {
  process.stderr.on('error', () => undefined);
  process.stdout.on('error', ({ code, message }: NodeJS.ErrnoException) => {
    if (code === 'EPIPE') return;
    process.exitCode = EXIT.usage;
    writeLines(process.stderr, [`error: the command ran, but its output was lost: ${message}`]);
  });
}

function writeJson(value: unknown): void {
  const lines = JSON.stringify(value, null, 2).split('\n');
  process.stdout.write(`${lines.map(visible).join('\n')}\n`);
}

function writeLines(stream: NodeJS.WriteStream, lines: Line[]): void {
  stream.write(renderLines(lines, stream.isTTY && stream.hasColors()));
}
