import { cellPaths } from '@aegis/cell';
import { parseStrictJson, parseTrust, trustFingerprint } from '@aegis/evidence';
import type { Context } from '../context.ts';
import { readParsed } from '../input.ts';
import type { Result } from '../terminal/output.ts';
import { facts, styled } from '../terminal/text.ts';

export async function fingerprint(
  { dir }: Context,
  file = cellPaths(dir).trustFile,
): Promise<Result> {
  const trust = await readParsed(file, (text) => parseTrust(parseStrictJson(text)));
  // A rotation changes it, so the fingerprint cannot cover it.
  const { custody_sealing_key } = trust;
  const fingerprint = trustFingerprint(trust);
  return {
    json: {
      fingerprint,
      cell: trust.cell,
      created_at: trust.created_at,
      custody_sealing_key,
      file,
    },
    text: [
      ...facts([
        ['fingerprint', styled('bold', fingerprint)],
        ['cell', trust.cell],
        ['created', trust.created_at],
        ['sealing key', custody_sealing_key],
      ]),
      '',
      'To verify evidence, compare the fingerprint. To store secrets, compare the sealing key too: they are sealed to it.',
    ],
  };
}
