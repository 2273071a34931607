import { generateSigningKey } from '@aegis/evidence';
import { signInLink, type SignInView } from '@aegis/protocol';
import type { Outbox } from './outbox.ts';
import type { SigningIdentity } from './signer.ts';

const DEFAULT_TTL_MS = 12 * 3_600_000;

export interface Invitation {
  /** Whoever opens it first is signed in as this operator. Its secret is made here, and never sent. */
  link: string;
  /** When the link lapses, unless it is used. */
  expires_at: string;
}

/** An operator's browsers. */
export class SignIns {
  constructor(
    private readonly identity: SigningIdentity,
    private readonly outbox: Outbox,
  ) {}

  /** @param url Where the browser reaches the cell. @param ttlMs How long it stays signed in. */
  async invite(url: string, ttlMs = DEFAULT_TTL_MS): Promise<Invitation> {
    const { cell, agent } = this.identity;
    const { publicKey, seed } = generateSigningKey();
    const { expires_at } = await this.outbox.tell({
      kind: 'invite',
      key: publicKey,
      ttl_ms: ttlMs,
    });
    return { link: signInLink(url, { cell, agent, seed }), expires_at };
  }

  /** Of every operator. */
  async list(): Promise<SignInView[]> {
    return (await this.outbox.query({ kind: 'sign_ins' })).sign_ins;
  }

  /** Ends one of this operator's sign-ins, or all of them and its unused links. Resolves with how many. */
  async end(key?: string): Promise<number> {
    return (await this.outbox.tell({ kind: 'sign_out', key })).ended;
  }
}
