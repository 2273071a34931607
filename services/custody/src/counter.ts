import { utf8Length } from '@aegis/evidence';
import { fitInMessage, type Bus, type Runtime } from '@aegis/ledger';
import {
  maySend,
  openSignedRequest,
  BOUNDS,
  isoTime,
  leaseId,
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
import { leasesUndoneBy, listLeases } from './lease-lists.ts';
import type { Lease } from './lease.ts';
import type { SecretStore } from './secret-store.ts';
import { isSameToken, mintToken, releaseInToken } from './tokens.ts';

const COLLECT_WAIT_MS = 1000;

type Wanted = CustodyCalls['collect']['input']['wanted'][number];

/** Where capture collects credentials. It takes capture's word for nothing: a lease comes from the ledger. */
export class Counter {
  private readonly channels: Channels;

  constructor(
    private readonly runtime: Runtime,
    private readonly custody: Custody,
    private readonly secrets: SecretStore,
  ) {
    this.channels = new Channels(runtime.keys);
  }

  serve(bus: Bus): this {
    const serve = <Call extends keyof CustodyCalls>(
      call: Call,
      answer: (
        input: CustodyCalls[Call]['input'],
      ) => CustodyCalls[Call]['output'] | Promise<string>,
    ): void =>
      bus.serveCall(this.runtime, call, (input: CustodyCalls[Call]['input']) => {
        if (this.custody.awaitsRestore)
          throw unavailable('custody waits for the restore to be recorded');
        return answer(input);
      });
    serve('collect', async (input) =>
      fitInMessage(
        (await this.collect(input)).map((lease) => JSON.stringify(lease)),
        'null',
      ),
    );
    serve('check', ({ token }) => this.check(token));
    serve('stage', (signed) => this.stage(signed));
    serve('leases', (query) => listLeases(this.custody, query, this.runtime.nowMs()));
    serve('undone', (rollback) => leasesUndoneBy(this.custody, rollback));
    return this;
  }

  async collect({ sequence, wanted }: CustodyCalls['collect']['input']): Promise<LeaseAnswer[]> {
    const hasRead = (): boolean => this.runtime.sequence >= sequence;
    const isSettled = (): boolean =>
      hasRead() && !wanted.some(({ release }) => this.custody.isBusyWith(release));
    await this.runtime.until(isSettled, COLLECT_WAIT_MS);
    const nowMs = this.runtime.nowMs();
    return wanted.map((one) =>
      hasRead() && !this.custody.leases.owed.has(one.release)
        ? this.handOut(one, nowMs)
        : { id: leaseId(one.release), status: 'pending' },
    );
  }

  check(token: string): TokenCheck {
    const release = releaseInToken(token) ?? '';
    const lease = this.custody.leases.live.get(release);
    const isGenuine =
      lease && lease.version === undefined && isSameToken(token, this.token(release, lease));
    if (
      !isGenuine ||
      this.runtime.nowMs() >= lease.expiresMs ||
      this.custody.doomOf(release, lease)
    )
      return { active: false };
    const { agent, action, resource, credential, expiresMs } = lease;
    return {
      active: true,
      lease: leaseId(release),
      release,
      agent,
      action,
      resource,
      credential,
      expires_at: isoTime(expiresMs),
    };
  }

  stage(signed: SignedRequest): CustodyCalls['stage']['output'] {
    const { signer, request } = this.verify(signed);
    if (signer.kind !== 'operator' || request.kind !== 'stage_secret') {
      throw new Refusal('forbidden', 'only an operator may store a secret');
    }
    const salted = this.channels.unseal(request.sealing_key, request.sealed, request.credential);
    if (salted === undefined)
      throw new Refusal('malformed', "the secret is not sealed to this cell's custody");
    const bytes = utf8Length(salted) - SECRET_SALT_LENGTH;
    if (bytes < 1 || bytes > BOUNDS.secretBytes)
      throw new Refusal('malformed', `a secret is 1 to ${BOUNDS.secretBytes} bytes`);
    this.secrets.save(request.credential, salted);
    return { staged: true };
  }

  private handOut({ release, sealTo }: Wanted, nowMs: number): LeaseAnswer {
    const id = leaseId(release);
    const lease = this.custody.leases.live.get(release);
    if (!lease || nowMs >= lease.expiresMs) {
      const { status = 'ended', reason } = this.custody.leases.farewell(release) ?? {};
      return { id, status, reason };
    }
    const recallable = lease.version === undefined;
    const doom = this.custody.doomOf(release, lease);
    if (doom) return { id, status: 'revoking', reason: doom, recallable };

    const expires_in_ms = lease.expiresMs - nowMs;
    const answer: LeaseAnswer = {
      id,
      status: 'active',
      expires_at: isoTime(lease.expiresMs),
      expires_in_ms,
      recallable,
    };
    if (sealTo === undefined) return answer;
    const peer = sealTo === 'requester' ? lease.sealingKey : this.laterSealingKey(sealTo, lease);
    const value = lease.version
      ? this.secrets.read(lease.credential, lease.version)
      : this.token(release, lease);
    if (value === undefined)
      return { ...answer, reason: 'the credential is lost: the secret has been replaced since' };
    const sealed = peer === undefined ? undefined : this.channels.seal(peer, value, id);
    return Object.assign(
      answer,
      sealed ?? { reason: 'the request names no usable sealing key of the holder' },
    );
  }

  private token(release: string, { grant: [, sequence, timeMs] = [0, 0, 0] }: Lease): string {
    return mintToken(this.runtime.keys.at(sequence), release, timeMs);
  }

  /** A retry from a new process brings a new key, which counts only under the holder's own signature. */
  private laterSealingKey(signed: SignedRequest, lease: Lease): string | undefined {
    try {
      const { signer, request } = this.verify(signed);
      return signer.name === lease.agent && maySend(signer, 'release') && 'sealing_key' in request
        ? request.sealing_key
        : undefined;
    } catch (error) {
      if (error instanceof Refusal) return undefined;
      throw error;
    }
  }

  private verify(signed: SignedRequest): { signer: Identity; request: Request } {
    return openSignedRequest(this.runtime.cell, signed, this.runtime.nowMs());
  }
}
