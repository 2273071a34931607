import { leafHash } from './merkle.ts';

/** The leaf, in a ledger's tree, of a message that counts. Its certificate covers all the rest of it. */
export function blockLeaf(certificateText: string): string {
  return leafHash(certificateText);
}

/** The leaf of any other message. No certificate starts with that word. */
export function invalidLeaf(writer: string, messageHash: string): string {
  return leafHash(`invalid ${writer} ${messageHash}`);
}
