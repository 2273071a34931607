import {
  canonicalJson,
  randomHex,
  releaseId,
  requestHash,
  sealingKeyFromSeed,
  signEnvelope,
  type Envelope,
  type EnvelopeDraft,
  type SealingKey,
} from '@aegis/evidence';
import { changedName, type Change } from '@aegis/policy';
import {
  changesState,
  CONFIGURE_ACTION,
  holderProof,
  tally,
  termsOf,
  type Ending,
  type Opinion,
  type Outcome,
  type Payload,
  type Request,
  type RequestOf,
  type Tally,
  type Vote,
} from '../src/index.ts';
import { about, releaseRequest, type Asked, type ReleaseFields } from './asked.ts';
import { TestLedger } from './ledger.ts';

const PERMIT_MS = 300_000;

/** Acts as any identity, and stands in for any service. Each act is one signed block. */
export class TestCell extends TestLedger {
  envelope(agent: string, requests: Request[], altered: Partial<EnvelopeDraft> = {}): Envelope {
    const draft = {
      cell: this.trust.cell,
      agent,
      issuedAtMs: this.clock.nowMs(),
      validForMs: 60_000,
      requests: requests.map((request) => canonicalJson(request)),
    };
    return signEnvelope({ ...draft, ...altered }, this.key(agent));
  }

  /** Records envelopes with capture's key, unchecked, and names the releases in them. */
  record(...envelopes: Envelope[]): Asked[] {
    this.write(
      'capture',
      ...envelopes.map(({ cell, ...payload }) => ({ type: 'requests.received' as const, payload })),
    );
    return envelopes.flatMap(({ agent, requests }) =>
      requests.flatMap((text) => {
        const { idempotency_key: key } = JSON.parse(text);
        return key
          ? { release: releaseId(this.trust.cell, agent, key), request: requestHash(text) }
          : [];
      }),
    );
  }

  send(agent: string, ...requests: Request[]): Asked[] {
    return this.record(this.envelope(agent, requests));
  }

  /** By default `demo` asks to deploy `dev/web`. */
  ask({ as = 'demo', ...fields }: ReleaseFields = {}): Asked {
    const sealing_key = fields.credential && this.sealingKey(as).publicKey;
    return this.send(as, releaseRequest({ sealing_key, ...fields }))[0]!;
  }

  /** `admin` asks for changes under one first segment. */
  askToChange(...changes: Change[]): Asked {
    const [resource] = changedName(changes[0]!).split('/');
    return this.ask({ as: 'admin', action: CONFIGURE_ACTION, resource, changes });
  }

  ballot(asked: Asked, vote: 'approve' | 'deny' = 'approve'): RequestOf<'vote'> {
    return { kind: 'vote', ...asked, policy: this.view.state.versions.policy, vote };
  }

  vote(operator: string, asked: Asked, vote?: 'approve' | 'deny'): void {
    this.send(operator, this.ballot(asked, vote));
  }

  redemption({ release, request }: Asked): RequestOf<'redeem'> {
    const text = this.events('requests.received')
      .flatMap(({ requests }) => requests.filter((item) => typeof item === 'string'))
      .find((item) => requestHash(item) === request);
    return { kind: 'redeem', release, proof: holderProof(text!), nonce: randomHex(8) };
  }

  cancel(agent: string, { release }: Asked): void {
    this.send(agent, { kind: 'cancel', release });
  }

  /** Writes each named lens's verdict. */
  judge(asked: Asked, verdicts: Record<string, Vote | Partial<Opinion> | undefined>): void {
    const { policy } = this.view.state.versions;
    for (const [lens, verdict] of Object.entries(verdicts)) {
      if (verdict === undefined) continue;
      const opinion = typeof verdict === 'string' ? { vote: verdict } : verdict;
      const payload = {
        ...about(asked),
        policy,
        vote: 'approve' as const,
        reasons: [],
        ...opinion,
      };
      this.write(`lens-${lens}`, { type: 'lens.voted', payload });
    }
  }

  lensesApprove(asked: Asked): void {
    this.judge(asked, { policy: 'approve', limits: 'approve', risk: 'approve' });
  }

  announce(asked: Asked, result: 'approved' | 'denied'): void {
    const { policy } = this.view.state.versions;
    this.write('quorum', { type: 'quorum.tallied', payload: { ...about(asked), policy, result } });
  }

  attest(asked: Asked, altered: Partial<Payload<'release.attested'>> = {}): void {
    const payload = { ...this.signed(asked, 'signer-cortex'), ...altered };
    this.write('signer-cortex', { type: 'release.attested', payload });
  }

  /** The AEGIS key's signature alone. */
  permit(asked: Asked, altered: Partial<Payload<'release.permitted'>> = {}): void {
    const open = this.view.open.get(asked.release);
    const next = this.view.state.versions.revision + 1;
    const revision = open && changesState(open.request) ? next : undefined;
    const payload = { ...this.signed(asked, 'signer-aegis'), revision, ...altered };
    this.write('signer-aegis', { type: 'release.permitted', payload });
  }

  refuse(asked: Asked, outcome: Exclude<Outcome, 'permitted'> = 'denied'): void {
    this.write('signer-aegis', {
      type: 'release.refused',
      payload: { ...about(asked), outcome, reasons: [] },
    });
  }

  /** Both keys sign. */
  grant(asked: Asked): Asked {
    this.attest(asked);
    this.permit(asked);
    return asked;
  }

  change(...changes: Change[]): Asked {
    return this.grant(this.askToChange(...changes));
  }

  sealingKey(name: string): SealingKey {
    return sealingKeyFromSeed(this.key(name).seed);
  }

  tally({ release }: Asked): Tally {
    return tally(this.view, this.view.open.get(release)!);
  }

  ending({ release }: Asked): Ending | undefined {
    return this.view.past.releases.get(release)?.ending;
  }

  outcome(asked: Asked): Outcome | 'pending' {
    return this.ending(asked)?.outcome ?? 'pending';
  }

  private signed(asked: Asked, signer: string): Payload<'release.attested'> {
    const { config } = this.view.state.versions;
    const open = this.view.open.get(asked.release);
    const terms = open && termsOf(this.view, open, this.key(signer));
    if (typeof terms === 'string') throw new Error(terms);
    return { ...about(asked), ...terms, config, expires_ms: this.clock.nowMs() + PERMIT_MS };
  }
}
