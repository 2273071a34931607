import { setTimeout as sleep } from 'node:timers/promises';
import {
  canonicalJson,
  parseStrictJson,
  randomHex,
  releaseId,
  releaseRef,
  requestHash,
  sealingKeyFromSeed,
  sharedSecret,
  unseal,
  type Json,
  type JsonObject,
  type KnownRequest,
  type SealingKey,
  type Trust,
} from '@aegis/evidence';
import type { Change } from '@aegis/policy';
import {
  BOUNDS,
  differingField,
  leaseId,
  type Operation,
  type ReleaseAnswer,
  type ReleaseDetail,
  type ReleaseRequest,
} from '@aegis/protocol';
import type { AttachmentClient, Attachments } from './attachments.ts';
import { AegisError, PermitError, RefusedError, UnavailableError } from './errors.ts';
import type { Outbox } from './outbox.ts';
import type { ReleaseResult, ShownRelease } from './results.ts';
import { requestText, type SigningIdentity } from './signer.ts';
import { openPermit, verifyObservation } from './verify-permit.ts';

const REPOLL_MS = 50;

export interface ReleaseOptions extends WaitOptions {
  action: string;
  resource: string;
  params?: JsonObject | undefined;
  /** The resource's new document. */
  set?: Json | undefined;
  /** Sets and deletes at or under the resource, applied as one revision. */
  changes?: Change[] | undefined;
  /** Deny the release if the resource, or any that it changes, has changed since this revision. */
  ifRevision?: number | undefined;
  /** The name of a credential to lease. */
  credential?: string | undefined;
  /** The id of a tether. The release is denied, or its lease ended, when that is severed. */
  tether?: string | undefined;
  /** What `controls` and `history` ask of the cell itself. */
  operation?: Operation | undefined;
  attachments?: Attachments | undefined;
  /** Asking again with the same key, from any process, gives the first outcome. Random by default. */
  idempotencyKey?: string | undefined;
}

export interface WaitOptions {
  /** How long to wait for an outcome, people included. By default only the cell's services are waited for. */
  waitMs?: number | undefined;
}

/** Takes one release from options to a checked result. */
export class Releaser {
  private ownSealingKey: SealingKey | undefined;
  private shared: { peer: string; secret: Uint8Array } | undefined;

  constructor(
    private readonly identity: SigningIdentity,
    private readonly trust: Trust,
    private readonly outbox: Outbox,
    private readonly attachments: AttachmentClient,
  ) {}

  /** It lives only in this client. */
  get sealingKey(): SealingKey {
    return (this.ownSealingKey ??= sealingKeyFromSeed(randomHex(32)));
  }

  /** The secret that this client shares with custody, under the trust file's key for it by default. */
  custodySecret(peer = this.trust.custody_sealing_key): Uint8Array {
    if (this.shared?.peer !== peer)
      this.shared = { peer, secret: sharedSecret(this.sealingKey, peer) };
    return this.shared.secret;
  }

  async ask(options: ReleaseOptions): Promise<ReleaseResult> {
    const key = options.idempotencyKey ?? randomHex(16);
    try {
      return await this.submit(options, key);
    } catch (error) {
      if (error instanceof UnavailableError) error.idempotencyKey = key;
      const sensitive = error instanceof RefusedError && error.refusal.params;
      if (!sensitive) throw error;
      const detached = detachParams(options, sensitive);
      if (!detached) throw error;
      return this.ask({ ...detached, idempotencyKey: key });
    }
  }

  /** Follows a release until it is settled or the wait is over. Only its requester gets the credential. */
  async follow(
    id: string,
    { waitMs }: WaitOptions,
    startMs = performance.now(),
  ): Promise<ShownRelease> {
    const untilMs = startMs + (waitMs ?? this.identity.timeoutMs);
    for (;;) {
      const wait_ms = Math.ceil(
        Math.max(0, Math.min(BOUNDS.longPollMs, untilMs - performance.now())),
      );
      const text = requestText({
        kind: 'show',
        release: id,
        wait_ms,
        wait_for_people: waitMs !== undefined,
        sealing_key: this.sealingKey.publicKey,
      });
      const detail = await this.outbox.sendAlone<'show'>(text, wait_ms);
      if (isSettled(detail, waitMs) || performance.now() >= untilMs)
        return this.accept(id, this.withRequest(id, detail));
      // The cell answers early when it is stopping or custody is away.
      await sleep(REPOLL_MS);
    }
  }

  /** Never takes capture's word for a permit. */
  accept<Answer extends ReleaseAnswer>(
    id: string,
    answer: Answer,
    asked?: KnownRequest,
  ): Answer & ReleaseResult {
    // A caller who then waited on that id would take another release's permit for its own.
    if (answer.id !== id) throw new PermitError('the cell answered for another release');
    const result: Answer & ReleaseResult = answer;
    if (answer.observed)
      verifyObservation(answer.observation, this.trust, releaseRef(id, answer.request_hash));
    if (answer.outcome !== 'permitted') return result;
    const permit = openPermit(answer.permit, this.trust, asked);
    const isOurs =
      !asked ||
      permit.requestHash === asked.requestHash ||
      !differingField(permit.request, asked.request as ReleaseRequest);
    if (permit.release !== id || !isOurs)
      throw new PermitError('the cell answered with a permit for another request');
    result.revision = permit.revision;
    if (answer.lease?.sealed !== undefined) {
      result.credential = unseal(
        this.custodySecret(answer.lease.sealed_by),
        answer.lease.sealed,
        leaseId(id),
      );
      answer.lease.sealed = answer.lease.sealed_by = undefined;
    }
    return result;
  }

  private withRequest(id: string, detail: ReleaseDetail): ShownRelease {
    const request_text = detail.permit?.request ?? detail.request_text ?? '';
    const request = parseStrictJson(request_text) as unknown as ReleaseRequest;
    if (releaseId(this.identity.cell, detail.agent, request.idempotency_key) !== id) {
      throw new AegisError('invalid_answer', `the cell showed another release than ${id}`);
    }
    return { ...detail, request_text, request };
  }

  private async submit(options: ReleaseOptions, key: string): Promise<ReleaseResult> {
    const startMs = performance.now();
    const { action, resource, params, set, changes, credential, waitMs } = options;
    const request: ReleaseRequest = {
      kind: 'release',
      idempotency_key: key,
      action,
      resource,
      params,
      changes: set === undefined ? changes : [{ set: resource, document: set }, ...(changes ?? [])],
      if_revision: options.ifRevision,
      tether: options.tether,
      operation: options.operation,
      credential,
      sealing_key: credential === undefined ? undefined : this.sealingKey.publicKey,
      attachments: options.attachments && (await this.attachments.upload(options.attachments, key)),
      nonce: options.idempotencyKey === undefined ? undefined : randomHex(16),
    };
    const text = requestText(request);
    const hash = requestHash(text);
    const { cell, agent } = this.identity;
    const id = releaseId(cell, agent, key);
    let answer = await this.outbox.send('release', text);
    if (!isSettled(answer, waitMs) && waitMs !== 0)
      answer = summaryOf(await this.follow(id, options, startMs));
    // A resend of this very call is no replay to its caller, who has not seen the first answer.
    answer.replayed = answer.request_hash === hash ? undefined : true;
    return this.accept(id, answer, {
      text,
      release: id,
      agent,
      requestHash: hash,
      request,
    });
  }
}

function isSettled(
  { outcome, waiting_for, lease }: ReleaseAnswer,
  waitMs: number | undefined,
): boolean {
  if (outcome === 'pending') return waiting_for === 'people' && waitMs === undefined;
  return lease?.status !== 'pending';
}

function summaryOf(shown: ShownRelease): ReleaseResult {
  const { id, outcome, reasons, request_hash, waiting_for, expires_at, revision } = shown;
  const { permit, lease, report, redeemed, credential, observed, observation } = shown;
  return {
    id,
    outcome,
    reasons,
    request_hash,
    waiting_for,
    expires_at,
    revision,
    permit,
    lease,
    report,
    redeemed,
    credential,
    observed,
    observation,
  };
}

/** Moves the parameters that policy marks as sensitive into attachments named `params.NAME`. */
function detachParams(options: ReleaseOptions, sensitive: string[]): ReleaseOptions | undefined {
  const entries = Object.entries(options.params ?? {});
  const moved = entries.filter(([name]) => sensitive.includes(name));
  if (moved.length === 0) return undefined;
  return {
    ...options,
    params: Object.fromEntries(entries.filter(([name]) => !sensitive.includes(name))),
    attachments: {
      ...options.attachments,
      ...Object.fromEntries(moved.map(([name, value]) => [`params.${name}`, canonicalJson(value)])),
    },
  };
}
