import { readFileSync } from 'node:fs';
import { cellPaths } from '@aegis/cell';
import { decodeUtf8, parseStrictJson, parseTrust, trustFingerprint } from '@aegis/evidence';
import type { Context } from '../context.ts';
import type { Result } from '../terminal/output.ts';
import { facts, indent, styled } from '../terminal/text.ts';

export function runningCellView(
  { dir }: Context,
  url: string,
  wasRunning: boolean,
): Result & { json: object } {
  const paths = cellPaths(dir);
  const fingerprint = fingerprintOf(dir);
  return {
    json: {
      console_url: url,
      trust_file: paths.trustFile,
      fingerprint,
      policy_file: paths.policyFile,
      dir: paths.dir,
      already_running: wasRunning,
    },
    text: [
      [styled('green', '✓ '), wasRunning ? 'The cell is running already.' : 'The cell is running.'],
      ...indent(
        facts([
          ['address', url],
          ['policy', paths.policyFile],
          ['trust file', paths.trustFile],
          ['fingerprint', fingerprint],
        ]),
      ),
    ],
  };
}

/** Of a running cell, whose services have read the same file. */
export function fingerprintOf(dir: string): string {
  const text = decodeUtf8(readFileSync(cellPaths(dir).trustFile));
  return trustFingerprint(parseTrust(parseStrictJson(text)));
}

export function howToStop({ suggest }: Context, inForeground: boolean, prefix = ''): string {
  return inForeground ? 'Press Ctrl-C to stop it.' : `To stop it: ${prefix}${suggest('down')}`;
}
