import { keyedHash, sealingKeyFromSeed, type SealingKey, type SigningKey } from '@aegis/evidence';

/** Derived, so that custody has one secret to keep and back up. */
export function custodySealingKey(custodyKey: SigningKey): SealingKey {
  return sealingKeyFromSeed(keyedHash(custodyKey.seed, 'aegis custody sealing key'));
}
