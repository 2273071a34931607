import { EvidenceError, sharedSecret, type SealingKey, type SigningKey } from '@aegis/evidence';
import { custodySealingKey } from '@aegis/protocol';

const PEERS_KEPT = 20_000;

/** Custody's end of each sealed channel. A client keeps one key for its lifetime, so agreements are kept. */
export class Channels {
  private readonly key: SealingKey;
  private readonly secrets = new Map<string, Uint8Array>();

  constructor(custodyKey: SigningKey) {
    this.key = custodySealingKey(custodyKey);
  }

  /** Undefined for a key that X25519 cannot use. */
  with(peer: string): Uint8Array | undefined {
    let secret = this.secrets.get(peer);
    if (secret) return secret;
    try {
      secret = sharedSecret(this.key, peer);
    } catch (error) {
      if (error instanceof EvidenceError) return undefined;
      throw error;
    }
    if (this.secrets.size >= PEERS_KEPT) this.secrets.clear();
    this.secrets.set(peer, secret);
    return secret;
  }
}
