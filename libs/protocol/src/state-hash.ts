import { canonicalJson, sha256, type Json } from '@aegis/evidence';

export function stateHash(resources: Record<string, Json>): string {
  return sha256(canonicalJson(resources));
}
