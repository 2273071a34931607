import { EvidenceError } from './errors.ts';
import { verifySignature } from './keys.ts';
import { expectFields, expectHex32, expectShape, expectSignature } from './shape.ts';

const MAX_HANDOVERS = 1000;

export type SignerKeys = { cortex: string; aegis: string };

/** The signers' next keys, signed by both of the keys that were in force before. */
export type Handover = { keys: SignerKeys; cortex: string; aegis: string };

/** Every permit of a cell repeats its lineage, so each signature is verified once. */
const verified = /* @__PURE__ */ new Set<string>();

/** @param ordinal From 1, for the cell's first handover. */
export function handoverText(cell: string, ordinal: number, { aegis, cortex }: SignerKeys): string {
  return JSON.stringify({ cell, format: 'aegis-handover/1', keys: { aegis, cortex }, ordinal });
}

/** The keys that a lineage leads to from a cell's first ones. */
export function followLineage(cell: string, first: SignerKeys, lineage: unknown): SignerKeys {
  expectShape(
    Array.isArray(lineage) && lineage.length <= MAX_HANDOVERS,
    'lineage',
    `a list of up to ${MAX_HANDOVERS} handovers`,
  );
  let current = first;
  lineage.forEach((handover: unknown, index) => {
    expectFields(handover, 'a handover', ['keys', 'cortex', 'aegis']);
    expectFields(handover.keys, "a handover's keys", ['cortex', 'aegis']);
    const { cortex, aegis } = handover.keys;
    expectHex32(cortex, "a handover's Cortex key");
    expectHex32(aegis, "a handover's AEGIS key");
    expectTwoKeys({ cortex, aegis });
    const text = handoverText(cell, index + 1, { cortex, aegis });
    checkSigned(current.cortex, text, handover.cortex);
    checkSigned(current.aegis, text, handover.aegis);
    current = { cortex, aegis };
  });
  return current;
}

/** As `followLineage`. Stolen old keys could sign a handover of their own, so it may not branch off the known one. */
export function followTrustedLineage(
  trust: { cell: string; keys: SignerKeys; lineage: readonly Handover[] },
  lineage: unknown,
): SignerKeys {
  const last = followLineage(trust.cell, trust.keys, lineage);
  (lineage as Handover[]).forEach(({ keys }, index) => {
    const known = trust.lineage[index]?.keys ?? keys;
    if (keys.cortex !== known.cortex || keys.aegis !== known.aegis)
      throw new EvidenceError('signature', "the lineage departs from the trust file's");
  });
  return last;
}

export function expectTwoKeys({ cortex, aegis }: SignerKeys): void {
  expectShape(cortex !== aegis, 'trust.keys', 'two different keys, not one key in both slots');
}

function checkSigned(key: string, text: string, signature: unknown): void {
  expectSignature(signature, "a handover's signature");
  const fact = key + signature + text;
  if (verified.has(fact)) return;
  if (!verifySignature(key, text, signature)) {
    throw new EvidenceError(
      'signature',
      'a handover in the lineage is not signed by both of the keys before it',
    );
  }
  if (verified.size >= 4 * MAX_HANDOVERS) verified.clear();
  verified.add(fact);
}
