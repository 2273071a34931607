import { keyedHash, type SigningKey } from '@aegis/evidence';

/** What an agent shows to the gateway for this prefix. It does not give away the key, which stays with the gateway. */
export function callerToken({ seed }: SigningKey, prefix: string): string {
  return `aegis-mcp-${keyedHash(seed, JSON.stringify(['mcp caller', prefix]))}`;
}
