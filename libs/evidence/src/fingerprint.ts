import { frame } from './chain.ts';
import { sha256 } from './hash.ts';
import type { Trust } from './trust.ts';

/**
 * 128 bits in eight groups, to compare by another channel. It covers the cell's identity and first keys.
 * What a rotation changes is left out: the lineage, which those keys sign, and custody's sealing key.
 */
export function trustFingerprint({ cell, created_at, genesis, keys }: Trust): string {
  const { cortex, aegis } = keys;
  const hash = sha256(frame('trust', { cell, created_at, genesis, cortex, aegis }));
  return hash.slice(0, 32).replace(/.{4}(?!$)/g, '$&-');
}
