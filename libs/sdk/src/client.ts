import { randomHex, requestHash, seal, type Json, type Permit, type Trust } from '@aegis/evidence';
import {
  BOUNDS,
  holderProof,
  SECRET_SALT_LENGTH,
  secretVersion,
  stateHash,
  type LeaseAnswer,
  type PendingRelease,
  type Point,
  type Report,
} from '@aegis/protocol';
import { AttachmentClient, type Attachments } from './attachments.ts';
import { Controls } from './controls.ts';
import { NotPermittedError, RefusedError } from './errors.ts';
import { Evidence } from './evidence.ts';
import { FrameReader } from './frame-reader.ts';
import { History } from './history.ts';
import { Holder, type HeldLease, type LeaseOptions } from './holder.ts';
import type { Http } from './http.ts';
import { CaseClient } from './incidents.ts';
import type { Profile } from './local-profile.ts';
import { Outbox } from './outbox.ts';
import { Past } from './past.ts';
import { Releaser, type ReleaseOptions, type WaitOptions } from './releaser.ts';
import type { PermittedRelease, ReleaseResult, ShownRelease, StateResult } from './results.ts';
import { SignIns } from './sign-ins.ts';
import { type SigningIdentity } from './signer.ts';
import { sendStop } from './stopper.ts';
import type { Tether, TetherOptions } from './tether.ts';
import type { Transport } from './transport.ts';
import { verifyPermit, type ExpectedUse, type VerifiedPermit } from './verify-permit.ts';
import { watchState, type StateUpdate, type WatchOptions } from './watch-state.ts';

export interface RecordOptions {
  /** The release under which the agent did this. */
  release?: string | undefined;
  attachments?: Attachments | undefined;
}

export interface ClientParts extends Pick<Profile, 'trust' | 'stopUrls'> {
  identity: SigningIdentity;
  http: Http;
  transport: Transport;
}

/** One agent's or operator's connection to a cell. Get one from `connect`. */
export class AegisClient {
  readonly trust: Trust;
  /** Freezes, revocations, leases, tethers and keys. */
  readonly controls: Controls;
  /** Diffs, tags and rollbacks. */
  readonly history: History;
  /** Searches and SQL over all that has happened. */
  readonly past: Past;
  /** The raw ledger, agents' bundles, findings and erasure. */
  readonly evidence: Evidence;
  /** Incidents, deliberations and officers' plans. */
  readonly cases: CaseClient;
  /** Links that sign an operator in to the console. */
  readonly signIns: SignIns;
  private readonly frames: FrameReader;
  private readonly outbox: Outbox;
  private readonly attachments: AttachmentClient;
  private readonly releaser: Releaser;
  private readonly holder: Holder;
  private readonly recordPrefix = randomHex(6);
  private recordCount = 0;

  constructor(private readonly parts: ClientParts) {
    const { identity, trust, stopUrls, http, transport } = parts;
    this.trust = trust;
    this.outbox = new Outbox(identity, transport);
    this.attachments = new AttachmentClient(identity, http);
    this.releaser = new Releaser(identity, trust, this.outbox, this.attachments);
    this.holder = new Holder(identity, this.outbox, transport, this.releaser);
    this.controls = new Controls(this.outbox, this.releaser, (request) =>
      sendStop(identity, http, stopUrls, request),
    );
    this.frames = new FrameReader(identity, http);
    const { agent, frames, outbox, releaser, attachments } = this;
    this.evidence = new Evidence({ agent, trust, frames, outbox, releaser, attachments });
    this.history = new History(this.outbox, this.releaser);
    this.signIns = new SignIns(identity, this.outbox);
    this.past = new Past(this.outbox);
    this.cases = new CaseClient(this.outbox, this.attachments);
  }

  get agent(): string {
    return this.parts.identity.agent;
  }

  /**
   * Asks the gate, and resolves only with a checked permit and the credential that was asked for.
   * After a repeated idempotency key, `report` says whether the action has been done already.
   * @throws NotPermittedError for any other outcome, so that one cannot be overlooked.
   */
  async release(options: ReleaseOptions): Promise<PermittedRelease> {
    const result = await this.releaser.ask(options);
    const lacksCredential =
      options.credential !== undefined &&
      result.credential === undefined &&
      result.report?.status !== 'done';
    if (result.outcome !== 'permitted' || lacksCredential) throw new NotPermittedError(result);
    return result as PermittedRelease;
  }

  /** As `release`, but resolves with whatever the outcome is. */
  ask(options: ReleaseOptions): Promise<ReleaseResult> {
    return this.releaser.ask(options);
  }

  /**
   * Runs work under a tethered lease: renews it meanwhile, then reports how the work went and gives it back.
   * @throws NotPermittedError, or ReplayedError for a repeated idempotency key. The work has then not run.
   */
  withLease<T>(options: LeaseOptions, work: (lease: HeldLease) => T | Promise<T>): Promise<T> {
    return this.holder.withLease(options, work);
  }

  /** Starts a heartbeat, to hang leases from. `withLease` does this by itself. */
  openTether(options: TetherOptions = {}): Promise<Tether> {
    return this.holder.openTether(options);
  }

  /** Extends a release's lease by its credential's term, up to the policy's limit. */
  renew(id: string): Promise<LeaseAnswer> {
    return this.holder.renew(id);
  }

  giveBack(id: string): Promise<LeaseAnswer> {
    return this.holder.giveBack(id);
  }

  show(id: string): Promise<ShownRelease> {
    return this.releaser.follow(id, { waitMs: 0 });
  }

  /** Waits, as `ask` does, until the release has ended or lacks only people. */
  settled(id: string): Promise<ShownRelease> {
    return this.releaser.follow(id, {});
  }

  /** Waits for a release's outcome; by default for as long as that takes. */
  wait(id: string, { waitMs = Infinity }: WaitOptions = {}): Promise<ShownRelease> {
    return this.releaser.follow(id, { waitMs });
  }

  /** Resolves with the release's outcome, which is not `cancelled` if it had ended already. */
  async cancel(id: string): Promise<ReleaseResult> {
    return this.releaser.accept(id, await this.outbox.tell({ kind: 'cancel', release: id }));
  }

  /** An operator's vote on exactly the request that `show` gave, under the policy version that it gave. */
  async vote(
    { id, request_text, policy }: Pick<ShownRelease, 'id' | 'request_text' | 'policy'>,
    vote: 'approve' | 'deny',
    reason?: string,
  ): Promise<ReleaseResult> {
    const request = requestHash(request_text);
    return this.releaser.accept(
      id,
      await this.outbox.tell({ kind: 'vote', release: id, request, policy, vote, reason }),
    );
  }

  /** Says how a permitted action went. `done` is final. */
  report(id: string, status: Report['status'], detail?: string): Promise<Report> {
    return this.outbox.tell({ kind: 'report', release: id, status, detail });
  }

  /** Records something that the agent did, and resolves once that is on disk. */
  async record(type: string, payload: Json, options: RecordOptions = {}): Promise<void> {
    const nonce = `${this.recordPrefix}${(this.recordCount++).toString(36)}`;
    const attachments =
      options.attachments && (await this.attachments.upload(options.attachments, nonce));
    await this.outbox.tell({
      kind: 'record',
      type,
      payload,
      release: options.release,
      attachments,
      nonce,
    });
  }

  /**
   * For a resource: verifies a permit and spends it. Of all calls for one permit, one succeeds.
   * @throws RefusedError with the code `already_redeemed` for the others.
   */
  async redeem(permit: unknown, use: ExpectedUse): Promise<VerifiedPermit> {
    const verified = verifyPermit(permit, this.trust, use);
    await this.outbox.tell({
      kind: 'redeem',
      release: verified.release,
      proof: holderProof((permit as Permit).request),
      nonce: randomHex(16),
    });
    return verified;
  }

  /** The releases that wait for people: all for an operator, and its own for an agent. */
  async pending(): Promise<PendingRelease[]> {
    const pages = await this.outbox.pages({ kind: 'pending' }, (_, offset) => ({ offset }));
    return pages.flatMap((page) => page.releases);
  }

  /** The resources that this identity may read, at one revision. `aegis/` is left out unless it is the prefix. */
  async state({
    prefix,
    at,
  }: { prefix?: string | undefined; at?: Point | undefined } = {}): Promise<StateResult> {
    const pages = await this.outbox.pages(
      { kind: 'state', prefix, at },
      ({ revision }, offset) => ({ at: { revision }, offset }),
    );
    const resources = Object.fromEntries(pages.flatMap((page) => page.resources));
    return { revision: pages[0].revision, resources, hash: stateHash(resources) };
  }

  /** Delivers each revision that changes what this identity may read, verified, until the signal aborts. */
  watchState(options: WatchOptions = {}): AsyncGenerator<StateUpdate> {
    return watchState(this.outbox, this.trust, options);
  }

  attachment(hash: string): Promise<Uint8Array> {
    return this.attachments.download(hash);
  }

  /**
   * For an operator: seals a secret to custody. It is used once a release sets
   * `aegis/credentials/NAME` to the version that this returns.
   */
  async stageSecret(credential: string, value: string): Promise<string> {
    if (Buffer.byteLength(value) > BOUNDS.secretBytes) {
      throw new RefusedError({
        code: 'too_large',
        message: `a secret is at most ${BOUNDS.secretBytes} bytes`,
      });
    }
    const salted = randomHex(SECRET_SALT_LENGTH / 2) + value;
    const { publicKey } = this.releaser.sealingKey;
    const secret = this.releaser.custodySecret();
    await this.outbox.query({
      kind: 'stage_secret',
      credential,
      sealing_key: publicKey,
      sealed: seal(secret, salted, credential),
    });
    return secretVersion(credential, salted);
  }

  /** Closes its tethers, which ends their leases, and finishes what is queued. */
  async close(): Promise<void> {
    this.frames.close();
    await this.holder.close();
    await this.outbox.close();
    await this.parts.transport.close();
    await this.parts.http.close();
  }
}
