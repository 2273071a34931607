import { isUsablePublicKey } from './keys.ts';
import { expectFields, expectHex32, expectShape, expectText, expectTimestamp } from './shape.ts';

/** What a verifier obtains apart from the evidence: which cell, and its signers' keys. */
export type Trust = {
  format: 'aegis-trust/1';
  cell: string;
  created_at: string;
  /** The head hash of the cell's first block. */
  genesis: string;
  keys: { cortex: string; aegis: string };
  custody_sealing_key: string;
};

const TRUST_FIELDS = [
  'format',
  'cell',
  'created_at',
  'genesis',
  'keys',
  'custody_sealing_key',
] as const;

export function parseTrust(value: unknown): Trust {
  expectFields(value, 'trust', TRUST_FIELDS);
  const { format, cell, created_at, genesis, keys, custody_sealing_key } = value;
  expectShape(format === 'aegis-trust/1', 'trust.format', 'aegis-trust/1');
  expectText(cell, 'trust.cell');
  expectTimestamp(created_at, 'trust.created_at');
  expectHex32(genesis, 'trust.genesis');
  expectHex32(custody_sealing_key, 'trust.custody_sealing_key');
  expectFields(keys, 'trust.keys', ['cortex', 'aegis']);
  const { cortex, aegis } = keys;
  expectPublicKey(cortex, 'trust.keys.cortex');
  expectPublicKey(aegis, 'trust.keys.aegis');
  expectTwoKeys({ cortex, aegis });
  return { format, cell, created_at, genesis, keys: { cortex, aegis }, custody_sealing_key };
}

export function expectTwoKeys({ cortex, aegis }: Trust['keys']): void {
  expectShape(cortex !== aegis, 'trust.keys', 'two different keys, not one key in both slots');
}

function expectPublicKey(value: unknown, place: string): asserts value is string {
  expectHex32(value, place);
  expectShape(isUsablePublicKey(value), place, 'a usable Ed25519 public key');
}
