import { releaseId, requestHash, type Block, type JsonObject } from '@aegis/evidence';
import { incidentId } from './case-file.ts';
import { decodePayload, type EventType, type Payload, type Recorded } from './events.ts';
import { readStop } from './fold-controls.ts';
import { tetherId } from './fold-requests.ts';
import { idInRef, type Received } from './release.ts';
import type { LedgerMessage } from './replica.ts';
import type { StopRequest } from './requests.ts';
import { lensOf } from './services.ts';
import { statementId } from './statements.ts';
import { isoTime } from './time.ts';
import { unpackRequests } from './unpack.ts';

export interface AgentEvent {
  type: string;
  timestamp: string;
  payload: JsonObject;
}

/** Each gives what an event says of the agent, or nothing. */
type Projections = {
  [Type in EventType]?: (payload: Payload<Type>, recorded: Recorded) => object | undefined;
};

/** Spares parsing most of what others ask. An escape could spell any kind. */
const MAY_CONCERN_ANOTHER = /"(?:vote|verdict|cancel|statement)"|\\u/;

/**
 * What the ledger says of one agent, and nothing of any other. Give it every valid block, in order,
 * from the first. The signer, the exporter and the auditor all derive a bundle's events with it.
 */
export class AgentEvents {
  /** Of the agent's releases and incidents, and of the statements that go back to them. */
  private readonly ids = new Set<string>();
  private readonly tethers = new Set<string>();
  private readonly keys = new Set<string>();
  private readonly leaseEndsMs = new Map<string, number>();
  private timeMs = 0;

  constructor(
    private readonly cell: string,
    private readonly agent: string,
  ) {}

  project({ sequence, writer }: Omit<LedgerMessage, 'bytes'>, block: Block): AgentEvent[] {
    const at = block.certificate.issued_at;
    const timeMs = Date.parse(at);
    // A bundle's times never fall, and a lens must not be able to push them ahead.
    if (!lensOf(writer)) this.timeMs = Math.max(this.timeMs, timeMs);
    return block.events.flatMap((event, index) => {
      const type = event.type as EventType;
      const projection = Object.hasOwn(this.projections, type) && this.projections[type];
      const whole = projection && decodePayload(writer, { ...event, type });
      const part =
        whole && projection(whole as never, { writer, position: [sequence, index], timeMs });
      if (!part) return [];
      const payload = { ...part, ledger: { sequence, index, writer, at } };
      return [{ type, timestamp: isoTime(this.timeMs), payload }];
    });
  }

  private readonly ownReleases = <Event extends { releases: string[] }>(
    event: Event,
  ): Event | undefined => {
    const releases = event.releases.filter((ref) => this.ids.has(idInRef(ref)));
    return releases.length > 0 ? { ...event, releases } : undefined;
  };

  private readonly ifOwnRelease = (event: { release: string }): object | undefined =>
    this.ids.has(event.release) ? event : undefined;

  private readonly ifOwnCase = (event: { case: string }): object | undefined =>
    this.ids.has(event.case) ? event : undefined;

  private readonly ownTethers = (event: { tethers: string[] }): object | undefined => {
    const tethers = event.tethers.filter((id) => this.tethers.has(id));
    return tethers.length > 0 ? { ...event, tethers } : undefined;
  };

  private readonly leased = (event: Payload<'lease.granted'>): object | undefined => {
    const own = this.ownReleases(event);
    for (const id of own?.releases ?? []) this.leaseEndsMs.set(id, event.expires_ms);
    return own;
  };

  private readonly projections: Projections = {
    'requests.received': (envelope, recorded) =>
      envelope.agent === this.agent
        ? this.ownEnvelope(envelope, recorded)
        : this.othersEnvelope(envelope, recorded),
    'records.received': (envelope) => (envelope.agent === this.agent ? envelope : undefined),
    'lens.voted': this.ownReleases,
    'case.opened': this.ifOwnCase,
    'case.staged': this.ifOwnCase,
    'case.dropped': this.ifOwnCase,
    'quorum.tallied': this.ownReleases,
    'release.attested': this.ownReleases,
    'release.declined': this.ownReleases,
    'release.permitted': this.ownReleases,
    'release.refused': this.ownReleases,
    'release.repeated': this.ifOwnRelease,
    'permit.redeemed': this.ifOwnRelease,
    'redemption.refused': this.ifOwnRelease,
    'tethers.lapsed': this.ownTethers,
    'tethers.severed': this.ownTethers,
    'stop.ordered': (order) =>
      order.agent === this.agent || this.singlesOut(readStop(order)?.request) ? order : undefined,
    'lease.granted': this.leased,
    'lease.renewed': this.leased,
    'lease.refused': this.ownReleases,
    'lease.ended': (event) => {
      for (const id of event.releases) this.leaseEndsMs.delete(id);
      return this.ownReleases(event);
    },
    'leases.expired': ({ through_ms }) => {
      const releases = [...this.leaseEndsMs].flatMap(([id, endsMs]) =>
        endsMs <= through_ms ? [id] : [],
      );
      for (const id of releases) this.leaseEndsMs.delete(id);
      return releases.length > 0 ? { through_ms, releases } : undefined;
    },
  };

  private ownEnvelope(envelope: Payload<'requests.received'>, recorded: Recorded): object {
    this.keys.add(envelope.key);
    for (const received of unpackRequests(this.cell, envelope, recorded)) {
      const { request, item } = received;
      if (request.kind === 'release')
        this.ids.add(releaseId(this.cell, this.agent, request.idempotency_key));
      else if (request.kind === 'assess')
        this.ids.add(incidentId(this.cell, this.agent, request.idempotency_key));
      else if (request.kind === 'tether') this.tethers.add(tetherId(envelope.signature, item));
      else this.follows(received);
    }
    return envelope;
  }

  /** The rest of it is left as hashes, so that its signature can still be checked. */
  private othersEnvelope(
    envelope: Payload<'requests.received'>,
    recorded: Recorded,
  ): object | undefined {
    if (
      !envelope.requests.some((text) => typeof text === 'string' && MAY_CONCERN_ANOTHER.test(text))
    )
      return undefined;
    const received = unpackRequests(this.cell, envelope, recorded);
    const shown = new Set(received.filter((each) => this.follows(each)).map(({ item }) => item));
    const requests = envelope.requests.map((text, item) =>
      typeof text === 'string' && !shown.has(item) ? { hash: requestHash(text) } : text,
    );
    return shown.size > 0 ? { ...envelope, requests } : undefined;
  }

  /** Whether it is a vote, a verdict, a cancellation or a statement on one of the agent's releases. */
  private follows({ request, hash, origin }: Received): boolean {
    if (request.kind === 'vote' || request.kind === 'verdict' || request.kind === 'cancel')
      return this.ids.has(request.release);
    if (request.kind !== 'statement' || !this.ids.has(request.against.id)) return false;
    this.ids.add(statementId(this.cell, origin.agent, hash));
    return true;
  }

  private singlesOut(stop: StopRequest | undefined): boolean {
    if (stop?.kind !== 'revoke') return stop?.scope.agent === this.agent;
    const { type, id } = stop.target;
    if (type === 'lease') return this.ids.has(id);
    if (type === 'tether') return this.tethers.has(id);
    return type === 'key' ? this.keys.has(id) : id === this.agent;
  }
}
