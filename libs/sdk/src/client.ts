import { randomHex, requestHash, seal, type Json, type Permit, type Trust } from '@aegis/evidence';
import {
  BOUNDS,
  holderProof,
  SECRET_SALT_LENGTH,
  secretVersion,
  stateHash,
  type Answers,
  type PendingRelease,
  type Report,
  type RequestKind,
  type RequestOf,
} from '@aegis/protocol';
import { AttachmentClient, type Attachments } from './attachments.ts';
import { NotPermittedError, RefusedError } from './errors.ts';
import type { HttpTransport } from './http-transport.ts';
import { Outbox } from './outbox.ts';
import { Releaser, type ReleaseOptions, type WaitOptions } from './releaser.ts';
import type { PermittedRelease, ReleaseResult, ShownRelease, StateResult } from './results.ts';
import { requestText, type SigningIdentity } from './signer.ts';
import type { Transport } from './transport.ts';
import { verifyPermit, type ExpectedUse, type VerifiedPermit } from './verify-permit.ts';

export interface RecordOptions {
  /** The release under which the agent did this. */
  release?: string | undefined;
  attachments?: Attachments | undefined;
}

/** One agent's or operator's connection to a cell. Get one from `connect`. */
export class AegisClient {
  private readonly outbox: Outbox;
  private readonly attachments: AttachmentClient;
  private readonly releaser: Releaser;
  private readonly recordPrefix = randomHex(6);
  private recordCount = 0;

  constructor(
    private readonly identity: SigningIdentity,
    readonly trust: Trust,
    private readonly http: HttpTransport,
    transport: Transport,
  ) {
    this.outbox = new Outbox(identity, transport);
    this.attachments = new AttachmentClient(identity, http);
    this.releaser = new Releaser(identity, trust, this.outbox, this.attachments);
  }

  get agent(): string {
    return this.identity.agent;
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

  show(id: string): Promise<ShownRelease> {
    return this.releaser.follow(id, { waitMs: 0 });
  }

  /** Waits for a release's outcome; by default for as long as that takes. */
  wait(id: string, { waitMs = Infinity }: WaitOptions = {}): Promise<ShownRelease> {
    return this.releaser.follow(id, { waitMs });
  }

  /** Resolves with the release's outcome, which is not `cancelled` if it had ended already. */
  async cancel(id: string): Promise<ReleaseResult> {
    return this.releaser.accept(id, await this.send({ kind: 'cancel', release: id }));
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
      await this.send({ kind: 'vote', release: id, request, policy, vote, reason }),
    );
  }

  /** Says how a permitted action went. `done` is final. */
  report(id: string, status: Report['status'], detail?: string): Promise<Report> {
    return this.send({ kind: 'report', release: id, status, detail });
  }

  /** Records something that the agent did, and resolves once that is on disk. */
  async record(type: string, payload: Json, options: RecordOptions = {}): Promise<void> {
    const nonce = `${this.recordPrefix}${(this.recordCount++).toString(36)}`;
    const attachments =
      options.attachments && (await this.attachments.upload(options.attachments, nonce));
    await this.send({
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
    await this.send({
      kind: 'redeem',
      release: verified.release,
      proof: holderProof((permit as Permit).request),
      nonce: randomHex(16),
    });
    return verified;
  }

  /** The releases that wait for people: all for an operator, and its own for an agent. */
  async pending(): Promise<PendingRelease[]> {
    const releases: PendingRelease[] = [];
    for (let offset: number | undefined = 0; offset !== undefined;) {
      const page: Answers['pending'] = await this.query({ kind: 'pending', offset });
      releases.push(...page.releases);
      offset = page.next;
    }
    return releases;
  }

  /** The resources that this identity may read, at one revision. `aegis/` is left out unless it is the prefix. */
  async state({
    prefix,
    revision,
  }: { prefix?: string | undefined; revision?: number | undefined } = {}): Promise<StateResult> {
    let page = await this.query({ kind: 'state', prefix, revision });
    const pages = [page.resources];
    while (page.next !== undefined) {
      page = await this.query({
        kind: 'state',
        prefix,
        revision: page.revision,
        offset: page.next,
      });
      pages.push(page.resources);
    }
    const resources = Object.fromEntries(pages.flat());
    return { revision: page.revision, resources, hash: stateHash(resources) };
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
    const { publicKey, secret } = this.releaser.custodyChannel;
    await this.query({
      kind: 'stage_secret',
      credential,
      sealing_key: publicKey,
      sealed: seal(secret, salted, credential),
    });
    return secretVersion(credential, salted);
  }

  async close(): Promise<void> {
    await this.outbox.close();
    await this.http.close();
  }

  private async send<Kind extends RequestKind>(
    request: RequestOf<Kind> & { kind: Kind },
  ): Promise<Answers[Kind]> {
    return this.outbox.send<Kind>(request.kind, requestText(request));
  }

  private query<Kind extends RequestKind>(
    request: RequestOf<Kind> & { kind: Kind },
  ): Promise<Answers[Kind]> {
    return this.outbox.sendAlone<Kind>(requestText(request));
  }
}
