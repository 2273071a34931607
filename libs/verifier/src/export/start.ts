import {
  canonicalJson,
  expectFields,
  expectShape,
  isCount,
  isHex32,
  isObject,
  isTimestamp,
  sha256,
} from '@aegis/evidence';
import type { LedgerState } from './reading.ts';
import type { StateRow } from './lines.ts';

type Test = (value: unknown) => boolean;

const isText: Test = (value) => typeof value === 'string';
const isWriterKey = pairOf(isText, isHex32);

/** The lineage is checked when it is followed. */
const STATE_FIELDS = {
  keys: listOf(isWriterKey),
  lineage: Array.isArray,
  quarantined: listOf(isText),
  rotations: listOf(
    recordOf({
      ref: isText,
      keys: listOf(pairOf(isText, isText)),
      attested: (value) => value === null || isObject(value),
    }),
  ),
  sealed: recordOf({ size: isCount, hashes: listOf(isHex32) }),
  unsealed: listOf(isHex32),
  chains: listOf(
    recordOf({ writer: isText, heads: listOf(pairOf(isCount, isHex32)), issued_at: isTimestamp }),
  ),
} satisfies Record<keyof LedgerState, Test>;

export function expectLedgerState(value: unknown): asserts value is LedgerState {
  expectFields(value, 'start', Object.keys(STATE_FIELDS));
  for (const [name, fits] of Object.entries(STATE_FIELDS))
    expectShape(fits(value[name]), `start.${name}`, 'as the format lays it down');
  const { sealed, unsealed } = value as unknown as LedgerState;
  const subtrees = sealed.size.toString(2).replaceAll('0', '').length;
  expectShape(sealed.hashes.length === subtrees, 'start.sealed', 'a compact range');
  expectShape(sealed.size + unsealed.length > 0, 'start', 'after the first message');
}

/** The running hash of a state's rows, which is empty text before the first. */
export function hashRow(before: string, { kind, name, key, row }: StateRow): string {
  return sha256(`${before}${JSON.stringify([kind, name, key])}${row}`);
}

/** Names a whole state, so that one range's start can be compared with what the audit of another reached. */
export function stateDigest(ledger: LedgerState, rowsHash: string): string {
  return sha256(canonicalJson({ ledger, rows: rowsHash }));
}

function listOf(fits: Test): Test {
  return (value) => Array.isArray(value) && value.every((item) => fits(item));
}

function pairOf(first: Test, second: Test): Test {
  return (value) =>
    Array.isArray(value) && value.length === 2 && first(value[0]) && second(value[1]);
}

function recordOf(fields: Record<string, Test>): Test {
  const tests = Object.entries(fields);
  return (value) =>
    isObject(value) &&
    Object.keys(value).length === tests.length &&
    tests.every(([name, fits]) => fits(value[name]));
}
