import type { EventProof, TwoKeyProof } from '@aegis/evidence';
import {
  decodePayload,
  explainMissing,
  hasStanding,
  isoTime,
  lensOf,
  parseRequest,
  Refusal,
  tally,
  unavailable,
  type Cell,
  type EventType,
  type Identity,
  type PastRelease,
  type Payload,
  type Position,
  type Release,
  type ReleaseAnswer,
  type ReleaseDetail,
  type ReleaseRequest,
  type ShownVerdict,
} from '@aegis/protocol';
import { signedRequestOf, type Call } from './call.ts';
import type { Capture } from './capture.ts';
import type { CustodyClient } from './custody-client.ts';
import { sharedProof } from './permit-text.ts';

export interface Original {
  text: string;
  hash: string;
  request: ReleaseRequest;
}

/** Puts together what a caller is told of a release: from memory while it is open, then from the ledger. */
export class ReleaseViews {
  constructor(
    private readonly cell: Cell,
    private readonly capture: Capture,
    private readonly custody: CustodyClient,
  ) {}

  find(id: string): Release | PastRelease | undefined {
    return this.cell.open.get(id) ?? this.cell.past.releases.get(id);
  }

  /** Another agent's release looks like none at all. */
  findFor(identity: Identity, id: string): Release | PastRelease {
    const found = this.find(id);
    if (found && hasStanding(identity, 'ending' in found ? found.agent : found.origin.agent))
      return found;
    throw new Refusal('not_found', `there is no release ${id} that ${identity.name} may see`);
  }

  async original(found: Release | PastRelease): Promise<Original> {
    if (!('ending' in found)) return found;
    const { payload } = await this.eventAt(found.position, 'requests.received');
    const text = payload.requests[found.item] as string;
    return { text, hash: found.hash, request: parseRequest(text) as ReleaseRequest };
  }

  /** @param known The release's request, if the caller has it at hand. */
  async answer(id: string, call: Call, known?: Original): Promise<ReleaseAnswer> {
    const found = this.findFor(call.visit.identity, id);
    if (!('ending' in found)) return this.pending(found);
    const { hash: request_hash, ending, report, redeemed, attested } = found;
    const { outcome, reasons, revision } = ending;
    const answer: ReleaseAnswer = { id, outcome, reasons, request_hash, revision, report };
    if (ending.observed && attested)
      return {
        ...answer,
        observed: true,
        observation: await this.twoKeyProof(attested, ending.position),
      };
    if (outcome !== 'permitted' || !attested) return answer;

    const original = known ?? (await this.original(found));
    const lease =
      original.request.credential === undefined
        ? undefined
        : this.custody.collect(
            { release: id, sealTo: sealTo(call, found, original) },
            ending.position[0],
          );
    const { cortex, aegis, lineage } = await this.twoKeyProof(attested, ending.position);
    answer.permit = {
      format: 'aegis-permit/1',
      agent: found.agent,
      request: original.text,
      cortex,
      aegis,
      lineage,
    };
    answer.redeemed = redeemed && { by: redeemed.by, at: redeemed.at };
    answer.lease = await lease;
    this.capture.leased(found.position[0]);
    return answer;
  }

  async detail(id: string, call: Call): Promise<ReleaseDetail> {
    const original = await this.original(this.findFor(call.visit.identity, id));
    // Found again and not awaited in between, so that the outcome and the votes are of one moment.
    const found = this.findFor(call.visit.identity, id);
    const [answer, history] = await Promise.all([
      this.answer(id, call, original),
      'ending' in found ? this.pastHistory(found) : this.openHistory(found),
    ]);
    const votes = found.votes.map(({ vote, reason, origin }) => ({
      operator: origin.agent,
      vote,
      reason,
      at: isoTime(origin.recordedMs),
    }));
    return {
      ...answer,
      ...history,
      votes,
      request_text: answer.permit ? undefined : original.text,
    };
  }

  async twoKeyProof(attested: Position, permitted: Position): Promise<TwoKeyProof> {
    const cortex = await this.prove(attested);
    const aegis = await this.prove(permitted);
    const config = (aegis.payload.config ?? aegis.payload.observed) as number;
    return { cortex, aegis, lineage: this.cell.roster.lineage(config) };
  }

  pending(release: Release): ReleaseAnswer & { expires_at: string } {
    const count = tally(this.cell, release);
    return {
      id: release.id,
      outcome: 'pending',
      reasons: [...count.denials, ...explainMissing(this.cell, release, count)],
      request_hash: release.hash,
      waiting_for: this.capture.workload.parked.get(release) ?? 'services',
      expires_at: isoTime(count.deadlineMs),
    };
  }

  private openHistory({ origin, verdicts }: Release): History {
    return {
      agent: origin.agent,
      requested_at: isoTime(origin.recordedMs),
      policy: this.cell.state.versions.policy,
      verdicts: verdicts.map(shown),
    };
  }

  private async pastHistory({ agent, position, verdicts, ending }: PastRelease): Promise<History> {
    const cast = await Promise.all(
      verdicts.map(async (kept) => shown('lens' in kept ? kept : await this.verdictAt(kept))),
    );
    return {
      agent,
      requested_at: (await this.capture.blocks.get(position[0])).certificate.issued_at,
      ended_at: isoTime(ending.timeMs),
      policy: ending.policy,
      verdicts: cast,
    };
  }

  private async verdictAt(position: Position): Promise<ShownVerdict> {
    const { writer, payload } = await this.eventAt(position, 'lens.voted');
    return { ...payload, lens: lensOf(writer) ?? writer };
  }

  private async prove([sequence, index]: Position): Promise<EventProof> {
    return sharedProof(await this.capture.blocks.get(sequence), index);
  }

  private async eventAt<Type extends EventType>(
    [sequence, index]: Position,
    type: Type,
  ): Promise<{ writer: string; payload: Payload<Type> }> {
    const { certificate, events } = await this.capture.blocks.get(sequence);
    const event = events[index];
    const payload =
      event?.type === type && decodePayload(certificate.agent_id, { type, payload: event.payload });
    if (!payload) throw unavailable(`the index does not match message ${sequence} of the ledger`);
    return { writer: certificate.agent_id, payload };
  }
}

type History = Pick<ReleaseDetail, 'agent' | 'requested_at' | 'ended_at' | 'policy' | 'verdicts'>;

function shown({ lens, vote, reasons, raise }: ShownVerdict): ShownVerdict {
  return { lens, vote, reasons, raise };
}

/** Only the holder gets the credential, and only when it names a key to receive it under. */
function sealTo(
  call: Call,
  { agent }: PastRelease,
  original: Original,
): Parameters<CustodyClient['collect']>[0]['sealTo'] {
  const key = 'sealing_key' in call.request ? call.request.sealing_key : undefined;
  if (key === undefined || call.visit.identity.name !== agent) return undefined;
  return key === original.request.sealing_key ? 'requester' : signedRequestOf(call);
}
