import { parseStrictJson, parseTrust, publicKeyFromPem, type Anchor } from '@aegis/evidence';
import { CliError } from '../errors.ts';
import { readParsed, readText } from '../input.ts';
import type { Demands } from './verifier.ts';

const VERIFIER_KEY = /^[^\s+]+\+[0-9a-f]{8}\+[A-Za-z0-9+/=]+$/;

/** Each names a file, except that a witness may also be a verifier key itself. */
export interface DemandFlags {
  trust?: string;
  publicKey?: string;
  checkpoint?: string;
  witness?: string[];
  witnesses?: number;
}

export async function readDemands(flags: DemandFlags): Promise<Demands> {
  const anchor = await readAnchor(flags);
  const witnessKeys = [...new Set(await Promise.all((flags.witness ?? []).map(readWitnessKey)))];
  const { witnesses } = flags;
  if (witnesses !== undefined && !(witnesses >= 1 && witnesses <= witnessKeys.length)) {
    throw new CliError(
      'usage',
      `--witnesses ${witnesses} cannot be met: --witness gives ${witnessKeys.length} distinct keys`,
    );
  }
  const checkpoint = flags.checkpoint === undefined ? undefined : await readText(flags.checkpoint);
  return { anchor, checkpoint, witnessKeys, witnessesRequired: witnesses ?? witnessKeys.length };
}

async function readAnchor({ trust, publicKey }: DemandFlags): Promise<Anchor> {
  if (trust && !publicKey)
    return { trust: await readParsed(trust, (text) => parseTrust(parseStrictJson(text))) };
  if (publicKey && !trust) return { publicKey: await readParsed(publicKey, publicKeyFromPem) };
  throw new CliError('usage', 'say whose signatures to trust, with --trust or --public-key', {
    hint: "Give --trust a cell's trust.json, or --public-key the signer's key. Obtain either apart from the evidence.",
  });
}

async function readWitnessKey(keyOrFile: string): Promise<string> {
  if (VERIFIER_KEY.test(keyOrFile.trim())) return keyOrFile.trim();
  const key = (await readText(keyOrFile)).trim();
  if (VERIFIER_KEY.test(key)) return key;
  throw new CliError('bad_file', `${keyOrFile} must hold one verifier key, as NAME+ID+KEY`);
}
