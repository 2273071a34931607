import {
  EvidenceError,
  expectFields,
  followTrustedLineage,
  isObject,
  type Checkpoint,
  type Cosignature,
  type Trust,
} from '@aegis/evidence';
import {
  expectDossierEvent,
  expectDossierHeader,
  expectDossierRequest,
  hashDossierLine,
  isSigner,
  openDossierEvent,
  type DossierEvent,
  type DossierHeader,
} from './dossier-lines.ts';
import { at } from './fault.ts';
import { openHeld, requireCosignatures, type Held } from './held.ts';
import { openCellCheckpoint } from './lineage.ts';
import { requestOf, textsIn } from './payloads.ts';
import type { JsonLines } from './read-export.ts';
import { Story, type Step } from './story.ts';

/** A request that came without its envelope has no place or time. */
export type ProvenStep = Step & { sequence?: number; at?: string };

export interface CheckedDossier {
  release: string;
  agent: string;
  /** `none`: the dossier shows no ending. */
  outcome: string;
  checkpoint: Checkpoint;
  events: number;
  steps: ProvenStep[];
  leftOut: number;
  retired: boolean;
  cosignatures: Cosignature[];
}

/** @throws EvidenceError */
export async function verifyDossier(
  lines: JsonLines,
  trust: Trust,
  held: Held = {},
): Promise<CheckedDossier> {
  let checker: DossierChecker | undefined;
  let [hash, isClosed] = ['', false];
  for await (const line of lines) {
    if (isClosed) throw new EvidenceError('structure', 'the dossier goes on after its digest');
    if (!checker) checker = new DossierChecker(line, trust);
    else if (isObject(line) && 'digest' in line) {
      expectFields(line, "a dossier's last line", ['digest']);
      if (line.digest !== hash)
        throw new EvidenceError('chain', "the dossier's lines do not match its digest");
      isClosed = true;
    } else checker.take(line);
    hash = hashDossierLine(hash, line);
  }
  if (!checker || !isClosed)
    throw new EvidenceError('chain', 'the dossier has no digest: its tail is missing');
  return checker.end(held);
}

class DossierChecker {
  private readonly header: DossierHeader;
  private readonly checkpoint: Checkpoint;
  private readonly story: Story;
  private readonly steps: ProvenStep[] = [];
  /** The references of bare requests that neither signer has named yet. */
  private readonly unproven = new Set<string>();
  private last: Pick<DossierEvent, 'sequence' | 'index'> = { sequence: 0, index: 0 };
  private events = 0;

  constructor(
    header: unknown,
    private readonly trust: Trust,
  ) {
    expectDossierHeader(header);
    if (header.cell !== trust.cell)
      throw new EvidenceError('certificate', `the dossier is not of cell ${trust.cell}`);
    this.header = header;
    this.checkpoint = openCellCheckpoint(header.checkpoint, trust, [
      followTrustedLineage(trust, header.lineage).aegis,
    ]);
    this.story = new Story(trust.cell, header.release);
  }

  take(line: unknown): void {
    if (isObject(line) && 'request' in line) {
      expectDossierRequest(line);
      const { agent, request } = line;
      if (requestOf(request).kind !== 'release' || !this.story.concerns(agent, request))
        throw new EvidenceError('chain', 'a request is not about this release');
      this.unproven.add(this.story.refOf(agent, request));
      this.steps.push(this.story.takeRequest(agent, request));
    } else {
      expectDossierEvent(line);
      this.takeEvent(line);
    }
  }

  end(held: Held): CheckedDossier {
    const { header, checkpoint, steps, trust } = this;
    const { agent } = this.story;
    if (agent === undefined || this.unproven.size > 0)
      throw new EvidenceError(
        'chain',
        "the dossier lacks a request, or a signer's event that names it",
      );
    const other =
      held.checkpoint === undefined ? checkpoint : openHeld(held.checkpoint, trust, header.lineage);
    if (other.size !== checkpoint.size) {
      const problem = `the dossier is tied to the checkpoint of ${checkpoint.size} messages, and the held one is of ${other.size}; ask for one made with --to ${other.size}`;
      throw new EvidenceError('certificate', problem);
    }
    if (other.root !== checkpoint.root)
      throw new EvidenceError(
        'certificate',
        'the held checkpoint has another root: the ledger has forked',
      );
    const ending = steps.find(
      ({ type, erasure }) =>
        !erasure && (type === 'release.permitted' || type === 'release.refused'),
    );
    return {
      release: header.release,
      agent,
      outcome: ending ? ((ending.detail.outcome as string | undefined) ?? 'permitted') : 'none',
      checkpoint,
      events: this.events,
      steps,
      leftOut: header.left_out,
      retired: header.lineage.length < trust.lineage.length,
      cosignatures: requireCosignatures(held, header.checkpoint),
    };
  }

  private takeEvent(event: DossierEvent): void {
    const { sequence, index, type, payload } = event;
    const { certificate, seqNumber } = openDossierEvent(
      event,
      this.trust,
      this.header.lineage,
      this.checkpoint,
    );
    const writer = certificate.agent_id;
    at({ sequence, writer, seqNumber }, () => {
      if ((sequence - this.last.sequence || index - this.last.index) <= 0)
        throw new EvidenceError('chain', 'the event is out of order');
      const steps = this.story.takeEvent(writer, type, payload);
      if (steps.length === 0)
        throw new EvidenceError('chain', 'the event is not about this release');
      for (const step of steps) {
        if (type === 'release.permitted') this.checkAttested(step);
        if (isSigner(writer))
          for (const ref of textsIn(step.detail.releases)) this.unproven.delete(ref);
        this.steps.push({ ...step, sequence, at: certificate.issued_at });
      }
    });
    this.last = event;
    this.events++;
  }

  private checkAttested({ detail: permit, erasure }: Step): void {
    const isAttested = this.steps.some(
      (step) =>
        step.type === 'release.attested' &&
        step.erasure === erasure &&
        step.detail.config === permit.config &&
        step.detail.changes_root === permit.changes_root,
    );
    if (!isAttested)
      throw new EvidenceError(
        'chain',
        "the permit lacks the Cortex key's signature on the same terms",
      );
  }
}
