import { isUsablePublicKey } from './keys.ts';
import { expectTwoKeys, followLineage, type Handover, type SignerKeys } from './lineage.ts';
import { expectFields, expectHex32, expectShape, expectText, expectTimestamp } from './shape.ts';

/** What a verifier obtains apart from the evidence: which cell, and its signers' keys. */
export type Trust = {
  format: 'aegis-trust/1';
  cell: string;
  created_at: string;
  /** The head hash of the cell's first block. */
  genesis: string;
  /** The cell's first keys. */
  keys: SignerKeys;
  custody_sealing_key: string;
  /** The handovers known to have happened since. A permit under keys that they retire is no longer good for use. */
  lineage: Handover[];
};

const TRUST_FIELDS = [
  'format',
  'cell',
  'created_at',
  'genesis',
  'keys',
  'custody_sealing_key',
  'lineage',
] as const;

export function parseTrust(value: unknown): Trust {
  expectFields(value, 'trust', TRUST_FIELDS);
  const { format, cell, created_at, genesis, keys, custody_sealing_key, lineage } = value;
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
  followLineage(cell, { cortex, aegis }, lineage);
  return {
    format,
    cell,
    created_at,
    genesis,
    keys: { cortex, aegis },
    custody_sealing_key,
    lineage: lineage as Handover[],
  };
}

function expectPublicKey(value: unknown, place: string): asserts value is string {
  expectHex32(value, place);
  expectShape(isUsablePublicKey(value), place, 'a usable Ed25519 public key');
}
