import { isUsablePublicKey } from '@aegis/evidence';
import { BOUNDS } from './bounds.ts';
import type { Cell } from './cell.ts';
import type { Identity } from './configuration.ts';
import type { Origin } from './origin.ts';
import type { RequestOf } from './requests.ts';
import type { Archive, Store, Table } from './store.ts';
import { isoTime } from './time.ts';

/** A key that signs under an operator's name for a while: a sign-in link's, or a browser's. */
export interface LentKey {
  via: 'link' | 'browser';
  agent: string;
  key: string;
  /** The operator's registered key that vouched for it. */
  lender: string;
  openedMs: number;
  expiresMs: number;
  /** Of the sign-in that a link opens. */
  ttlMs: number;
  /** The browser's key that a link was spent on. */
  spentOn?: string;
  signedOutMs?: number;
}

type Signed = Pick<Origin, 'agent' | 'key'>;

/**
 * Every reader works these out from the signed requests, so a signer takes a browser's vote only through an
 * unbroken line of signatures: the operator's key on the link's, and the link's on the browser's.
 */
export class LentKeys {
  /** Kept for good: no key is lent twice, and what one signed in its time stays signed. */
  private readonly all: Archive<LentKey>;
  private readonly recent: Table<true>;

  constructor(
    private readonly cell: Cell,
    store: Store,
  ) {
    this.all = store.archive('lent-keys');
    this.recent = store.table('recent-lent-keys');
  }

  get(signed: Signed): LentKey | undefined {
    return this.all.get(idOf(signed));
  }

  /** Those that can still sign, of one operator or of all. */
  live(timeMs: number, agent?: string): LentKey[] {
    return [...this.recent.keys()]
      .flatMap((id) => this.all.get(id) ?? [])
      .filter((lent) => (agent ?? lent.agent) === lent.agent && !lent.spentOn)
      .filter((lent) => lent.signedOutMs === undefined && !this.whyVoid(lent, timeMs));
  }

  /** The operator, marked as signing through a lent key, if that key was good at the time. */
  signerAt(signed: Signed, timeMs: number): Identity | undefined {
    const lent = this.get(signed);
    const operator = lent && this.cell.state.configuration.operators.get(lent.agent);
    return operator && !this.whyVoid(lent, timeMs) ? { ...operator, via: lent.via } : undefined;
  }

  whyVoid(lent: LentKey, timeMs: number): string | undefined {
    const { controls, state } = this.cell;
    const { agent, lender, openedMs, expiresMs, signedOutMs = Infinity } = lent;
    const what = lent.via === 'link' ? 'this sign-in link' : 'this sign-in';
    const revocation = controls.revocationOf(lent) ?? controls.revocationOf({ agent, key: lender });
    if (revocation) return `${what} has ended: ${revocation}`;
    if (!state.configuration.operators.get(agent)?.keys.includes(lender))
      return `${what} has ended: the key that made it is no longer a key of ${agent}`;
    if (timeMs > signedOutMs) return `${what} was signed out at ${isoTime(signedOutMs)}`;
    if (timeMs > expiresMs) return `${what} expired at ${isoTime(expiresMs)}`;
    // The lost part of the ledger may have spent it, or signed it out.
    return openedMs < controls.restoredMs && timeMs >= controls.restoredMs
      ? `${what} ended when the ledger was restored`
      : undefined;
  }

  /** Why a request, from a sender that may send it, would lend no key. */
  problemWith(
    request: RequestOf<'invite' | 'sign_in'>,
    origin: Signed,
    timeMs: number,
  ): string | undefined {
    const { agent } = origin;
    const { key } = request;
    if (request.kind === 'sign_in' && this.get(origin)?.spentOn)
      return 'this sign-in link has been used, and works only once';
    if (!isUsablePublicKey(key)) return 'that is not a usable Ed25519 public key';
    if (this.get({ agent, key }) ?? this.cell.state.configuration.ownerOf(key))
      return 'that key has been used before';
    return request.kind === 'invite' && this.live(timeMs, agent).length >= BOUNDS.signInsPerOperator
      ? `${agent} has ${BOUNDS.signInsPerOperator} links and sign-ins; end them with \`aegis sign-out\``
      : undefined;
  }

  /** Takes a request whose signer has been checked. */
  apply(request: RequestOf<'invite' | 'sign_in' | 'sign_out'>, origin: Origin): void {
    const { agent, recordedMs } = origin;
    if (request.kind === 'sign_out') {
      for (const lent of this.endedBy(request, origin, recordedMs))
        this.save({ ...lent, signedOutMs: recordedMs });
      return;
    }
    if (this.problemWith(request, origin, recordedMs)) return;
    const opened = { agent, key: request.key, openedMs: recordedMs };
    if (request.kind === 'invite') {
      this.forgetExpired(recordedMs);
      const expiresMs = recordedMs + BOUNDS.signInLinkMs;
      this.save({ ...opened, via: 'link', lender: origin.key, expiresMs, ttlMs: request.ttl_ms });
      return;
    }
    const link = this.get(origin) as LentKey;
    this.save({ ...link, spentOn: request.key });
    this.save({ ...link, ...opened, via: 'browser', expiresMs: recordedMs + link.ttlMs });
  }

  endedBy({ key }: RequestOf<'sign_out'>, { agent }: Signed, timeMs: number): LentKey[] {
    return this.live(timeMs, agent).filter((lent) => (key ?? lent.key) === lent.key);
  }

  private save(lent: LentKey): void {
    this.all.set(idOf(lent), lent);
    if (lent.spentOn ?? lent.signedOutMs) this.recent.delete(idOf(lent));
    else this.recent.set(idOf(lent), true);
  }

  private forgetExpired(timeMs: number): void {
    for (const id of this.recent.keys())
      if ((this.all.get(id)?.expiresMs ?? 0) < timeMs) this.recent.delete(id);
  }
}

/** With the name, so that no operator can take up another's key. */
function idOf({ agent, key }: Signed): string {
  return `${agent} ${key}`;
}
