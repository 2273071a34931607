import { setTimeout as sleep } from 'node:timers/promises';
import { randomHex, type Trust } from '@aegis/evidence';
import {
  nameOfOperation,
  type AttachmentStatus,
  type FiledStatement,
  type LedgerMessage,
  type RequestOf,
} from '@aegis/protocol';
import { readAgentBundle, type AgentBundleOptions } from './agent-bundle.ts';
import type { AttachmentClient, Attachments } from './attachments.ts';
import { AegisError, RefusedError } from './errors.ts';
import type { FrameReader, Reading } from './frame-reader.ts';
import type { Outbox } from './outbox.ts';
import type { Releaser, WaitOptions } from './releaser.ts';
import type { ReleaseResult } from './results.ts';

const REMOVAL_WAIT_MS = 10_000;
const REMOVAL_POLL_MS = 50;

export interface LedgerOptions extends Reading {
  /** Start after this message. By default, with the first. */
  after?: number | undefined;
  /** Go on until the signal aborts or the client closes, through any outage. */
  follow?: boolean | undefined;
}

export interface EraseOptions extends WaitOptions {
  reason?: string | undefined;
}

export interface StatementDraft extends Pick<
  RequestOf<'statement'>,
  'type' | 'against' | 'text' | 'decision'
> {
  attachments?: Attachments | undefined;
}

export interface EvidenceParts {
  agent: string;
  trust: Trust;
  frames: FrameReader;
  outbox: Outbox;
  releaser: Releaser;
  attachments: AttachmentClient;
}

/** The record itself: reading it, judging it, and erasing what it only names. */
export class Evidence {
  constructor(private readonly parts: EvidenceParts) {}

  /**
   * For an operator or auditor: every message in order, invalid ones too, exactly as stored and not verified.
   * Without `follow` it ends at a checkpoint of all that the ledger held at the start, or throws.
   * @throws RefusedError with the code `ledger_shorter` when the ledger ends before `after`.
   */
  async *ledger({
    after = 0,
    follow,
    ...reading
  }: LedgerOptions = {}): AsyncGenerator<LedgerMessage> {
    const { frames } = this.parts;
    const resume = (): RequestOf<'ledger'> => ({ kind: 'ledger', after, follow });
    try {
      for await (const message of frames.read(resume, reading, follow ? Infinity : undefined)) {
        if (message.sequence !== ++after) {
          throw new AegisError(
            'invalid_answer',
            `the cell sent message ${message.sequence} in place of ${after}`,
          );
        }
        yield message;
      }
    } catch (error) {
      if (!follow || !(reading.signal?.aborted || frames.isClosed)) throw error;
    }
  }

  /**
   * One agent's bundle, by default this one's, as the lines of a `.jsonl` file: the head, then each event.
   * It is verified against the trust file, but only once the last line has been read without an error.
   */
  agentBundle({
    agent = this.parts.agent,
    from,
    to,
    withhold,
    ...reading
  }: AgentBundleOptions = {}): AsyncGenerator<string> {
    const { frames, trust } = this.parts;
    return readAgentBundle(
      frames,
      trust,
      { kind: 'agent_bundle', agent, from, to, withhold },
      reading,
    );
  }

  /** Signs a finding, a challenge or a ruling, and resolves once it is on the ledger. */
  async file({ attachments, ...statement }: StatementDraft): Promise<FiledStatement> {
    const nonce = randomHex(16);
    return this.parts.outbox.tell({
      kind: 'statement',
      ...statement,
      attachments: attachments && (await this.parts.attachments.upload(attachments, nonce)),
      nonce,
    });
  }

  /** The statements that go back to a release or a report's hash, oldest first. A statement's id gives its thread. */
  async statements(about: string): Promise<FiledStatement[]> {
    const pages = await this.parts.outbox.pages({ kind: 'statements', about }, (_, offset) => ({
      offset,
    }));
    return pages.flatMap((page) => page.statements);
  }

  async attachments(hashes: string[]): Promise<AttachmentStatus[]> {
    return (await this.parts.outbox.query({ kind: 'attachments', hashes })).attachments;
  }

  /**
   * Asks the gate to erase attachments for good. If permitted, it waits for the store to confirm.
   * @throws RefusedError with the code `not_found` if the cell never had one of them.
   */
  async erase(
    hashes: string[],
    { reason, ...options }: EraseOptions = {},
  ): Promise<{ release: ReleaseResult; attachments: AttachmentStatus[] }> {
    const unknown = (await this.attachments(hashes)).find(({ status }) => status === 'unknown');
    if (unknown) {
      const message = `there is no attachment ${unknown.hash}, so nothing was erased`;
      throw new RefusedError({ code: 'not_found', message });
    }
    const operation = { type: 'erase', hashes, reason } as const;
    const release = await this.parts.releaser.ask({
      ...nameOfOperation(operation),
      operation,
      ...options,
    });
    const untilMs = performance.now() + REMOVAL_WAIT_MS;
    for (;;) {
      const attachments = await this.attachments(hashes);
      if (attachments.every(({ status }) => status !== 'erasing') || performance.now() > untilMs)
        return { release, attachments };
      await sleep(REMOVAL_POLL_MS);
    }
  }
}
