import { compileProcedures, type Procedure } from '@aegis/audit';
import {
  EvidenceError,
  parseStrictJson,
  publicKeyFromPem,
  type CheckedBundle,
  type SigningKey,
  type Trust,
} from '@aegis/evidence';
import { PolicyError } from '@aegis/policy';
import { MAX_ITEM_BYTES, Source, verifyBundle } from '@aegis/verifier';
import { openReport, type AuditReport } from '@aegis/verifier/export';
import { CliError } from './errors.ts';
import { nameOf, readParsed, readText } from './input.ts';
import { countOf } from './terminal/units.ts';

export async function readProcedures(path: string | undefined): Promise<Procedure[]> {
  if (path === undefined) return [];
  try {
    return compileProcedures(await readText(path));
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    const { problems } = error;
    throw new CliError('bad_file', `${nameOf(path)} has ${countOf(problems.length, 'mistake')}`, {
      hint: 'Nothing was audited. Correct the file, and try again.',
      lines: problems.map(
        ({ line, column, message }) => `${nameOf(path)}:${line}:${column}: ${message}`,
      ),
      fields: { problems },
    });
  }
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
