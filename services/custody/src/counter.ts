import { decodeUtf8, EvidenceError, requestHash, seal, unseal, utf8Length } from '@aegis/evidence';
import { fitInMessage, type Bus, type Runtime } from '@aegis/ledger';
import {
  authenticate,
  BOUNDS,
  custodySubject,
  leaseId,
  parseRequest,
  Refusal,
  SECRET_SALT_LENGTH,
  unavailable,
  type CustodyCalls,
  type Identity,
  type LeaseAnswer,
  type Request,
  type SignedRequest,
  type TokenCheck,
} from '@aegis/protocol';
import { Channels } from './channels.ts';
import type { Custody } from './custody.ts';
import type { Lease } from './leases.ts';
import type { SecretStore } from './secret-store.ts';
import { Tokens } from './tokens.ts';

const COLLECT_WAIT_MS = 1000;

type Wanted = CustodyCalls['collect']['input']['wanted'][number];

/** Where capture collects credentials. It takes capture's word for nothing: a lease comes from the ledger. */
export class Counter {
  private readonly tokens: Tokens;
  private readonly channels: Channels;

  constructor(
    private readonly runtime: Runtime,
    private readonly custody: Custody,
    private readonly secrets: SecretStore,
  ) {
    this.tokens = new Tokens(runtime.parts.key);
    this.channels = new Channels(runtime.parts.key);
    runtime.parts.metrics.gauge(
      'aegis_live_leases',
      'Leases that have not ended.',
      () => custody.leases.size,
    );
  }

  serve(bus: Bus): this {
    const serve = <Call extends keyof CustodyCalls>(
      call: Call,
      answer: (input: CustodyCalls[Call]['input']) => string | Promise<string>,
    ): void =>
      bus.serve(custodySubject(call), async (bytes) => {
        const staleness = this.runtime.staleness();
        if (staleness) throw unavailable(`custody is not ready: ${staleness}`);
        return answer(JSON.parse(decodeUtf8(bytes)) as CustodyCalls[Call]['input']);
      });
    serve('collect', async (input) => {
      const leases = await this.collect(input);
      return fitInMessage(
        leases.map((lease) => JSON.stringify(lease)),
        'null',
      );
    });
    serve('check', ({ token }) => JSON.stringify(this.check(token)));
    serve('stage', (signed) => JSON.stringify(this.stage(signed)));
    return this;
  }

  async collect({ sequence, wanted }: CustodyCalls['collect']['input']): Promise<LeaseAnswer[]> {
    const isDecided = ({ release }: Wanted): boolean =>
      this.runtime.sequence >= sequence && !this.custody.owes(release);
    await this.custody.progress.until('read', () => wanted.every(isDecided), COLLECT_WAIT_MS);
    const nowMs = this.runtime.nowMs();
    return wanted.map((one) =>
      isDecided(one) ? this.handOut(one, nowMs) : { id: leaseId(one.release), status: 'pending' },
    );
  }

  check(token: string): TokenCheck {
    const release = this.tokens.releaseOf(token);
    const lease = release === undefined ? undefined : this.custody.leases.get(release);
    if (
      !release ||
      !lease ||
      lease.refusal ||
      lease.version ||
      this.runtime.nowMs() >= lease.expiresMs
    ) {
      return { active: false };
    }
    const { agent, action, resource, credential } = lease;
    const expires_at = new Date(lease.expiresMs).toISOString();
    return {
      active: true,
      lease: leaseId(release),
      release,
      agent,
      action,
      resource,
      credential,
      expires_at,
    };
  }

  stage(signed: SignedRequest): CustodyCalls['stage']['output'] {
    const { signer, request } = this.verify(signed);
    if (signer.kind !== 'operator' || request.kind !== 'stage_secret') {
      throw new Refusal('forbidden', 'only an operator may store a secret');
    }
    const salted = this.open(request.sealing_key, request.sealed, request.credential);
    const bytes = utf8Length(salted) - SECRET_SALT_LENGTH;
    if (bytes < 1 || bytes > BOUNDS.secretBytes) {
      throw new Refusal('malformed', `a secret is 1 to ${BOUNDS.secretBytes} bytes`);
    }
    this.secrets.save(request.credential, salted);
    return { staged: true };
  }

  private handOut({ release, sealTo }: Wanted, nowMs: number): LeaseAnswer {
    const id = leaseId(release);
    const lease = this.custody.leases.get(release);
    if (lease?.refusal) return { id, status: 'refused', reason: lease.refusal };
    if (!lease || nowMs >= lease.expiresMs) return { id, status: 'ended' };

    const answer: LeaseAnswer = {
      id,
      status: 'active',
      expires_at: new Date(lease.expiresMs).toISOString(),
    };
    if (sealTo === undefined) return answer;
    const peer = sealTo === 'requester' ? lease.sealingKey : this.laterSealingKey(sealTo, lease);
    const channel = peer === undefined ? undefined : this.channels.with(peer);
    const value = lease.version
      ? this.secrets.read(lease.credential, lease.version)
      : this.tokens.mint(release);
    if (!channel) answer.reason = 'the request names no usable sealing key of the holder';
    else if (value === undefined)
      answer.reason = 'the credential is lost: the secret has been replaced since';
    else answer.sealed = seal(channel, value, id);
    return answer;
  }

  /** A retry from a new process brings a new key, which counts only under the holder's own signature. */
  private laterSealingKey(signed: SignedRequest, lease: Lease): string | undefined {
    try {
      const { signer, request } = this.verify(signed);
      return signer.name === lease.agent && 'sealing_key' in request
        ? request.sealing_key
        : undefined;
    } catch (error) {
      if (error instanceof Refusal) return undefined;
      throw error;
    }
  }

  private verify(signed: SignedRequest): { signer: Identity; request: Request } {
    const signer = authenticate(this.runtime.cell, signed, signed.hashes, this.runtime.nowMs());
    if (!signed.hashes.includes(requestHash(signed.text))) {
      throw new Refusal('bad_signature', 'the signature does not cover this request');
    }
    return { signer, request: parseRequest(signed.text) };
  }

  private open(peer: string, sealed: string, context: string): string {
    const channel = this.channels.with(peer);
    try {
      if (channel) return unseal(channel, sealed, context);
    } catch (error) {
      if (!(error instanceof EvidenceError)) throw error;
    }
    throw new Refusal('malformed', "the secret is not sealed to this cell's custody");
  }
}
