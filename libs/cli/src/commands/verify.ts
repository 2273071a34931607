import {
  decodeUtf8,
  EvidenceError,
  JsonError,
  parseStrictJson,
  parseTrust,
  publicKeyFromPem,
  type Json,
} from '@aegis/evidence';
import type { Context } from '../context.ts';
import { CliError, EXIT } from '../errors.ts';
import { nameOf, readBytes, readParsed } from '../input.ts';
import type { Result } from '../terminal/output.ts';
import { facts, indent, styled } from '../terminal/text.ts';
import { countOf } from '../terminal/units.ts';
import { verifyPermitFile } from '../verifiers/permit.ts';
import type { Anchor, Verifier } from '../verifiers/verifier.ts';

/** By the evidence's `format`. */
const VERIFIERS = new Map<unknown, Verifier>([['aegis-permit/1', verifyPermitFile]]);
const MAX_EVIDENCE_BYTES = 16 * 1024 * 1024;

interface Flags {
  trust?: string;
  publicKey?: string;
}

export async function verify(_context: Context, file: string, flags: Flags): Promise<Result> {
  const anchor = await readAnchor(flags);
  const bytes = await readBytes(file, MAX_EVIDENCE_BYTES);
  try {
    const evidence = parseStrictJson(decodeUtf8(bytes));
    const verified = verifierFor(file, evidence)(evidence, anchor);
    const { events, summary } = verified;
    return {
      json: { valid: true, events, ...verified.fields },
      text: [
        [styled('green', '✓ valid'), `  ${summary}; ${countOf(events, 'event')} checked`],
        ...indent(facts(verified.facts)),
        ...verified.remarks,
      ],
    };
  } catch (error) {
    if (error instanceof JsonError) return invalid(file, 'structure', `bad JSON: ${error.message}`);
    if (error instanceof EvidenceError) return invalid(file, error.check, error.message);
    throw error;
  }
}

async function readAnchor({ trust, publicKey }: Flags): Promise<Anchor> {
  if (trust) return { trust: await readParsed(trust, (text) => parseTrust(parseStrictJson(text))) };
  if (publicKey) return { publicKey: await readParsed(publicKey, publicKeyFromPem) };
  throw new CliError('usage', 'say whose signatures to trust, with --trust or --public-key', {
    hint: "For a permit, give --trust the cell's trust.json, obtained apart from the permit.",
  });
}

function verifierFor(file: string, evidence: Json): Verifier {
  const format = (evidence as { format?: unknown } | null)?.format;
  const verifier = VERIFIERS.get(format);
  if (verifier) return verifier;
  const found =
    typeof format === 'string' ? `has the format "${format.slice(0, 80)}"` : 'names no format';
  throw new CliError(
    'unknown_format',
    `${nameOf(file)} ${found}, and this version verifies ${[...VERIFIERS.keys()].join(', ')}`,
    {
      hint: 'A permit comes from: aegis release --permit FILE',
      fields: { valid: false, events: 0 },
    },
  );
}

function invalid(file: string, check: EvidenceError['check'], message: string): Result {
  return {
    json: { valid: false, events: 0, check, message },
    text: [
      [styled('red', '✗ invalid'), `  ${nameOf(file)} fails the ${check} check`],
      ...indent([message]),
      '',
      'Do not rely on it. It is damaged or altered, or the keys that you gave are not its signers.',
    ],
    exitCode: EXIT.denied,
  };
}
