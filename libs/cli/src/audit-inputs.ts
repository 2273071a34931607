import { compileProcedures, type Procedure } from '@aegis/audit';
import {
  EvidenceError,
  parseStrictJson,
  publicKeyFromPem,
  type CheckedBundle,
  type SigningKey,
  type Trust,
} from '@aegis/evidence';
import { MAX_ITEM_BYTES, Source, verifyBundle } from '@aegis/verifier';
import { openReport, type AuditReport } from '@aegis/verifier/export';
import { CliError } from './errors.ts';
import { readParsed, readText } from './input.ts';
import { withMistakesNamed } from './yaml-mistakes.ts';

export async function readProcedures(path: string | undefined): Promise<Procedure[]> {
  if (path === undefined) return [];
  const text = await readText(path);
  return withMistakesNamed(path, () => compileProcedures(text), 'bad_file');
}

export async function readPrevious(
  { previous, previousKey }: { previous?: string; previousKey?: string },
  own: SigningKey | undefined,
): Promise<AuditReport | undefined> {
  if (previous === undefined) return undefined;
  const publicKey =
    previousKey === undefined ? own?.publicKey : await readParsed(previousKey, publicKeyFromPem);
  if (publicKey === undefined)
    throw new CliError('usage', 'say who signed the earlier report, with --key or --previous-key');
  return readParsed(
    previous,
    (text) => openReport(parseStrictJson(text), publicKey),
    MAX_ITEM_BYTES,
  );
}

export async function readBundle(path: string, trust: Trust): Promise<CheckedBundle> {
  const source = Source.open(path);
  try {
    return await verifyBundle(source, { trust });
  } catch (error) {
    if (!(error instanceof EvidenceError)) throw error;
    throw new CliError(
      'invalid_answer',
      `${path} is not a valid bundle of this cell: ${error.message}`,
      { hint: `See: aegis verify ${path} --trust FILE` },
    );
  } finally {
    source.close();
  }
}
