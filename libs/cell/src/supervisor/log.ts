import { appendFileSync, renameSync, statSync } from 'node:fs';
import { PRIVATE_FILE } from '@aegis/ledger/files';

export const MAX_LOG_BYTES = 5 * 1024 * 1024;

/** Appends to a log. A full one becomes `<file>.1`, replacing the one before it. */
export function appendLog(file: string, text: string): void {
  try {
    const sizeBytes = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    if (sizeBytes >= MAX_LOG_BYTES) renameSync(file, `${file}.1`);
    appendFileSync(file, text, { mode: PRIVATE_FILE });
  } catch {
    // A full disk or a deleted folder must not take the supervisor down.
  }
}

/** What a process's last output says about its exit: a JSON line's `msg`, or a crash's headline. */
export function lastWords(output: string): string | undefined {
  const lines = output.split('\n').filter((line) => line.trim() !== '');
  const last = lines.at(-1) ?? '';
  try {
    return (JSON.parse(last) as { msg?: string }).msg;
  } catch {
    return lines.findLast((line) => /^\w*Error\b|\[FTL\]/.test(line)) ?? lines.at(-1);
  }
}
