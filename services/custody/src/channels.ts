import { seal, sharedSecret, unseal, type SealingKey, type SigningKey } from '@aegis/evidence';
import type { Keyring } from '@aegis/ledger';
import { custodySealingKey } from '@aegis/protocol';
import { unlessInvalid } from './unless-invalid.ts';

const PEERS_KEPT = 20_000;

/** Custody's end of each sealed channel. A client keeps one key for its lifetime, so agreements are kept. */
export class Channels {
  private own:
    { signing: SigningKey; sealing: SealingKey; secrets: Map<string, Uint8Array> } | undefined;

  constructor(private readonly keys: Pick<Keyring, 'current' | 'all'>) {}

  /** Undefined for a key that X25519 cannot use. */
  seal(
    peer: string,
    value: string,
    context: string,
  ): { sealed: string; sealed_by: string } | undefined {
    const signing = this.keys.current;
    if (this.own?.signing !== signing)
      this.own = { signing, sealing: custodySealingKey(signing), secrets: new Map() };
    const { sealing, secrets } = this.own;
    let secret = secrets.get(peer);
    if (!secret) {
      secret = unlessInvalid(() => sharedSecret(sealing, peer));
      if (!secret) return undefined;
      if (secrets.size >= PEERS_KEPT) secrets.clear();
      secrets.set(peer, secret);
    }
    return { sealed: seal(secret, value, context), sealed_by: sealing.publicKey };
  }

  /** The sender's trust file may name any of custody's keys. */
  unseal(peer: string, sealed: string, context: string): string | undefined {
    return this.keys
      .all()
      .map((key) =>
        unlessInvalid(() => unseal(sharedSecret(custodySealingKey(key), peer), sealed, context)),
      )
      .find((value) => value !== undefined);
  }
}
