import type { Block, Handover, Trust } from '@aegis/evidence';
import {
  DOSSIER_FORMAT,
  hashDossierLine,
  isSigner,
  type DossierEvent,
  type DossierHeader,
  type DossierRequest,
} from './dossier-lines.ts';
import type { Reading, SealedCheckpoint } from './reading.ts';
import { PathTracker } from './path-tracker.ts';
import { objectIn, payloadOf, requestOf, textsIn } from './payloads.ts';
import { isEnvelope, isSigned, Story } from './story.ts';

export interface Dossier {
  lines: string[];
  checkpoint: SealedCheckpoint;
  events: number;
  /** With whole envelopes: requests about something else that share a hash with one that the dossier proves. */
  othersShown: number;
  /** Requests and the swarm's stages that could not be proven without showing other business. */
  leftOut: number;
}

interface Selection {
  sequence: number;
  event?: DossierEvent;
  /** Stands in for an event that would show too much, once a signer has named it. */
  bare?: DossierRequest;
  others: number;
}

/** Gathers one release's dossier from a verified ledger, a message at a time. */
export class DossierBuilder {
  private readonly story: Story;
  private readonly picks: Selection[] = [];
  private readonly tracker = new PathTracker();
  private readonly unsealed: { leaf: string; path: string[] | undefined }[] = [];
  private sealed: { checkpoint: SealedCheckpoint; lineage: Handover[] } | undefined;
  private lineage: Handover[] = [];
  private hasToolAnswered = false;

  /** @param wholeEnvelopes Shows whatever shares an envelope with something that concerns the release. */
  constructor(
    private readonly trust: Trust,
    private readonly release: string,
    private readonly wholeEnvelopes = false,
  ) {
    this.story = new Story(trust.cell, release);
  }

  /** @param lineage As it stands after this message. */
  read(sequence: number, { block, leaf, checkpoint }: Reading, lineage: readonly Handover[]): void {
    const path: string[] = [];
    const before = this.picks.length;
    block?.events.forEach((_, index) => this.consider(sequence, block, index, path));
    this.unsealed.push({ leaf, path: this.picks.length > before ? path : undefined });
    if (checkpoint) {
      for (const next of this.unsealed.splice(
        0,
        this.unsealed.length - (sequence - checkpoint.size),
      ))
        this.tracker.add(next.leaf, next.path);
      this.sealed = { checkpoint, lineage: this.lineage };
    }
    if (lineage.length > this.lineage.length) this.lineage = [...lineage];
  }

  /**
   * `unknown`: no checkpoint so far covers a request with that id. `shared`: the request shares its envelope
   * with others, and no signer has named it yet.
   */
  finish(): Dossier | 'unknown' | 'shared' {
    if (!this.sealed) return 'unknown';
    const { checkpoint, lineage } = this.sealed;
    this.tracker.finish();
    const picks = this.picks.filter(({ sequence }) => sequence <= checkpoint.size);
    if (picks.length === 0) return 'unknown';
    const signed = picks.flatMap(({ event }) =>
      event?.signature ? textsIn(payloadOf(event.payload).releases) : [],
    );
    if (!picks[0]?.event && !signed.includes(this.story.ref ?? '')) return 'shared';
    const dossier = { checkpoint, events: 0, othersShown: 0, leftOut: 0 };
    const entries = picks.flatMap(({ event, bare, others }): object[] => {
      if (bare && signed.includes(this.story.refOf(bare.agent, bare.request))) return [bare];
      if (event) dossier.events++;
      else dossier.leftOut++;
      dossier.othersShown += others;
      return event ? [event] : [];
    });
    const { cell } = this.trust;
    const header: DossierHeader = {
      format: DOSSIER_FORMAT,
      cell,
      release: this.release,
      checkpoint: checkpoint.note,
      lineage,
      left_out: dossier.leftOut,
    };
    const values = [header, ...entries];
    const digest = values.reduce<string>(hashDossierLine, '');
    return {
      ...dossier,
      lines: [...values, { digest }].map((value) => `${JSON.stringify(value)}\n`),
    };
  }

  private consider(sequence: number, block: Block, index: number, ledgerPath: string[]): void {
    const { story } = this;
    const writer = block.certificate.agent_id;
    const { type, payload } = block.events[index] as Block['events'][number];
    if (!story.mayConcern(writer, type, payload)) return;
    const event = (): DossierEvent => ({
      sequence,
      ledger_path: ledgerPath,
      certificate: block.certificateText,
      signature: isSigner(writer) ? block.signature : null,
      index,
      prev_hash: block.eventHashes[index - 1] ?? block.certificate.block.prev_hash,
      path: block.tree.inclusionPath(index),
      type,
      payload,
    });
    if (!isEnvelope(writer, type)) {
      const [step] = story.takeEvent(writer, type, payload);
      if (!step) return;
      // A tool can tell of anything, other releases too, and later stages may repeat it.
      this.hasToolAnswered ||= objectIn(step.detail.record).stage === 'call';
      const isHidden = type === 'case.staged' && this.hasToolAnswered && !this.wholeEnvelopes;
      this.picks.push({ sequence, event: isHidden ? undefined : event(), others: 0 });
      return;
    }

    const envelope = payloadOf(payload);
    const { agent } = envelope;
    const texts = textsIn(envelope.requests);
    if (typeof agent !== 'string') return;
    const wanted = texts.filter((text) => story.concerns(agent, text));
    if (wanted.length === 0 || !isSigned(this.trust.cell, envelope)) return;
    if (this.wholeEnvelopes || wanted.length === texts.length) {
      const others = texts.length - story.takeEvent(writer, type, payload).length;
      this.picks.push({ sequence, event: event(), others });
      return;
    }
    for (const request of wanted) {
      const isRelease = requestOf(request).kind === 'release';
      if (isRelease) story.takeRequest(agent, request);
      this.picks.push({ sequence, others: 0, bare: isRelease ? { agent, request } : undefined });
    }
  }
}
