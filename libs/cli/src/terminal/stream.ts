import { renderLines, type Line } from './text.ts';

/** Prints part of a stream for people, and resolves with whether anyone still reads it. */
export function printLines(lines: Line[]): Promise<boolean> {
  const { stdout } = process;
  const text = renderLines(lines, stdout.isTTY && stdout.hasColors());
  return new Promise((resolve) => stdout.write(text, (error) => resolve(!error)));
}
