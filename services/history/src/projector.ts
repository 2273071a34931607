import type { Block } from '@aegis/evidence';
import { type Decider } from '@aegis/ledger';
import type { Change } from '@aegis/policy';
import {
  parseRequest,
  planFromRevisions,
  Refusal,
  RevisionIndex,
  type Cell,
  type Draft,
  type Ending,
  type EventHandlers,
  type LedgerMessage,
  type Payload,
  type Release,
  type Revision,
  type Rollback,
  type Store,
} from '@aegis/protocol';
import { Backlog, rowLine } from './backlog.ts';
import { changeColumns, releaseRow, sqlTime } from './rows.ts';
import type { TableName } from './schema.ts';

/** More than a block's events, or an envelope's requests. */
const PLACES = 4096;

/** Turns what the fold hears into rows. It has no say, and writes nothing to the ledger. */
export class Projector implements Decider {
  readonly backlog: Backlog;
  /** Of the message being read. */
  private readonly rows = new Map<TableName, unknown[][]>();
  /** A rollback's changes are not on the ledger, and follow from these. */
  private readonly revisions: RevisionIndex;
  private lastEnding: Ending | undefined;
  private revision: number;

  constructor(
    private readonly cell: Cell,
    store: Store,
  ) {
    this.backlog = new Backlog(store);
    this.revisions = new RevisionIndex(store);
    this.revision = cell.state.versions.revision;
    cell.observe({
      ended: (release, ending) => this.ended(release, ending),
      received: ({ request, origin }) => {
        if (request.kind === 'report')
          this.add('reports', [
            request.release,
            origin.agent,
            request.status,
            request.detail ?? '',
          ]);
      },
      stopped: ({ id, by, request }) => this.control(request.kind, by, id, request),
      tethered: (id) => {
        const { agent = '', instance, ttlMs } = cell.controls.tethers.get(id) ?? {};
        this.control('tether', agent, id, { instance, ttl_ms: ttlMs });
      },
      severed: (id, cause) => this.control('sever', '', id, { cause }),
      restored: () => this.control('restore', '', '', {}),
    });
  }

  readonly on: EventHandlers = {
    'cell.created': ({ resources }, { position, timeMs }) => {
      const changes = Object.entries(resources).map(([set, document]) => ({ set, document }));
      if (position[0] === 1)
        this.changed(0, changes, { timeMs, agent: 'signer-aegis', action: 'create' });
    },
    'recovery.permitted': ({ id, changes }, { timeMs }) => {
      const { revision } = this.cell.state.versions;
      if (revision === this.revision) return;
      this.changed(revision, changes, { timeMs, agent: 'signer-aegis', action: 'recover' });
      this.control('recover', '', id, { revision });
    },
    // With no index, the fold took the repeat for a new release, and has just ended it.
    'release.repeated': (_, { position }) => {
      if (this.lastEnding?.position === position) this.rows.get('ended_releases')?.pop();
    },
    'records.received': (payload) => this.recorded(payload),
    'permit.redeemed': ({ release, by }) => this.control('redeem', by, release, {}),
    'service.changed': ({ service, well, reasons }) =>
      this.control(well ? 'well' : 'unwell', '', service, { reasons }),
    'lease.granted': (payload) => this.leased('granted', payload),
    'lease.renewed': (payload) => this.leased('renewed', payload),
    'lease.refused': (payload) => this.leased('refused', payload),
    'lease.ended': (payload) => this.leased('ended', payload),
  };

  afterMessage({ sequence }: LedgerMessage, block: Block | undefined): void {
    if (block && this.rows.size > 0) {
      const at = sqlTime(Date.parse(block.certificate.issued_at));
      for (const [table, rows] of this.rows)
        if (rows.length > 0) this.backlog.add(table, sequence, at, rows);
      this.rows.clear();
    }
  }

  decide(): Draft[] {
    return [];
  }

  /** The rows of `open_releases`. Their ordinals come from their places in the ledger, and so stay put. */
  openLines(): string[] {
    const pending = { outcome: 'pending', reasons: [], policy: this.cell.state.versions.policy };
    const ended = this.backlog.made('ended_releases');
    return Array.from(this.cell.open.values(), (release) => {
      const [sequence, index] = release.position;
      const ordinal = (sequence * PLACES + index) * PLACES + release.item;
      const row = [...releaseRow(release, pending), ended];
      return rowLine(ordinal, sequence, sqlTime(release.origin.recordedMs), row);
    });
  }

  private ended(release: Release, ending: Ending): void {
    this.lastEnding = ending;
    this.add('ended_releases', releaseRow(release, ending));
    if (ending.outcome !== 'permitted') return;
    const { id, origin, request } = release;
    const { operation, action } = request;
    if (operation) this.control(operation.type, origin.agent, id, operation);
    const { revision, timeMs } = ending;
    if (revision === undefined) return;
    const changes =
      operation?.type === 'rollback'
        ? this.changesOf(operation, revision - 1)
        : (request.changes ?? []);
    this.changed(revision, changes, { timeMs, agent: origin.agent, action, release: id });
  }

  private changesOf(rollback: Rollback, from: number): Change[] {
    const named = new Set(rollback.releases);
    const found = new Map<string, number>();
    for (
      let revision = rollback.revision + 1;
      revision <= from && found.size < named.size;
      revision++
    ) {
      const { release = '' } = this.revisions.get(revision) ?? {};
      if (named.has(release)) found.set(release, revision);
    }
    return planFromRevisions(this.revisions, rollback, from, (id) => found.get(id)).changes;
  }

  private changed(revision: number, changes: Change[], by: Omit<Revision, 'names'>): void {
    this.revision = revision;
    this.revisions.add(revision, changes, by);
    for (const change of changes)
      this.add('changes', [revision, by.release ?? '', by.agent, ...changeColumns(change)]);
  }

  private recorded({ agent, requests }: Payload<'records.received'>): void {
    for (const text of requests) {
      try {
        const request = typeof text === 'string' ? parseRequest(text) : undefined;
        if (request?.kind !== 'record') continue;
        const { type, release = '', payload } = request;
        this.add('records', [agent, type, release, JSON.stringify(payload)]);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
      }
    }
  }

  private leased(
    event: string,
    lease: { releases: string[]; expires_ms?: number; reason?: string },
  ): void {
    const expiresAt = lease.expires_ms === undefined ? null : sqlTime(lease.expires_ms);
    this.add('lease_events', [event, lease.releases, expiresAt, lease.reason ?? '']);
  }

  private control(event: string, actor: string, subject: string, detail: object): void {
    this.add('controls', [event, actor, subject, JSON.stringify(detail)]);
  }

  private add(table: TableName, row: unknown[]): void {
    const rows = this.rows.get(table);
    if (rows) rows.push(row);
    else this.rows.set(table, [row]);
  }
}
