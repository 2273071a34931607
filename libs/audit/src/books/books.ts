import {
  authenticSigner,
  Cases,
  configEntryOf,
  statementId,
  Statements,
  stopId,
  type Archive,
  type Identity,
  type Origin,
  type Received,
  type RequestOf,
  type StopOrder,
  type Table,
} from '@aegis/protocol';
import type { Replay } from '../replay.ts';
import { LeaseBook } from './lease-book.ts';

/** What an audit must remember besides the fold. It is part of a range's starting state. */
export class Books {
  readonly leases: LeaseBook;
  readonly statements: Statements;
  readonly cases: Cases;
  /** The ids of the statements that go back to an audit report. */
  readonly aboutReports: Table<true>;
  /** Unanswered requests to redeem a permit, by hash. */
  readonly redemptions: Table<{ request: RequestOf<'redeem'>; origin: Origin }>;
  /** Stops that custody has put on the ledger, and that the AEGIS key has yet to answer. */
  readonly relayedStops: Table<StopOrder>;
  /** Live tethers that were found silent, or that their holders closed. */
  readonly severable: Table<true>;
  /** The releases that name each attachment. */
  readonly attachmentUses: Archive<string[]>;
  private readonly formerRoles: Table<Identity['kind']>;

  constructor(readonly replay: Replay) {
    const { cell, store, replica } = replay;
    this.leases = new LeaseBook(replay);
    this.statements = new Statements(cell, store);
    this.cases = new Cases(cell, store);
    replica.listen(this.cases.on);
    this.aboutReports = store.table('audit-report-statements');
    this.redemptions = store.table('audit-redemptions');
    this.relayedStops = store.table('audit-relayed-stops');
    this.severable = store.table('audit-severable');
    this.attachmentUses = store.archive('audit-attachment-uses');
    this.formerRoles = store.table('audit-roles');
    cell.observe({
      received: (received) => this.receive(received),
      opened: ({ id, request }) => {
        for (const { hash } of request.attachments ?? [])
          this.attachmentUses.set(hash, [...(this.attachmentUses.get(hash) ?? []), id]);
      },
      reconfigured: () => this.noteIdentities(),
      stopped: ({ id }) => this.relayedStops.delete(id),
      severed: (id) => this.severable.delete(id),
    });
    replica.listen({
      'cell.created': () => this.noteIdentities(),
      'permit.redeemed': ({ redemption }) => this.redemptions.delete(redemption),
      'redemption.refused': ({ redemption }) => this.redemptions.delete(redemption),
      'stop.relayed': (order) => {
        if (!cell.controls.spent.has(stopId(order))) this.relayedStops.set(stopId(order), order);
      },
      'stop.dismissed': ({ id }) => this.relayedStops.delete(id),
      'tethers.lapsed': ({ tethers }) => {
        for (const id of tethers) if (cell.controls.tethers.has(id)) this.severable.set(id, true);
      },
    });
  }

  /** The role under which that name has ever had that key, registered or lent. */
  roleOf({ agent, key }: Pick<Origin, 'agent' | 'key'>): Identity['kind'] | undefined {
    const registered = this.formerRoles.get(`${agent} ${key}`);
    return registered ?? (this.replay.cell.lentKeys.get({ agent, key }) && 'operator');
  }

  private receive({ request, hash, origin }: Received): void {
    const { cell } = this.replay;
    if (request.kind === 'redeem' && !this.redemptions.has(hash)) {
      this.redemptions.set(hash, { request, origin });
    } else if (request.kind === 'untether') {
      const isHolder = cell.controls.tethers.get(request.tether)?.agent === origin.agent;
      if (isHolder && authenticSigner(cell, origin)) this.severable.set(request.tether, true);
    } else if (request.kind === 'statement') {
      const filed = this.statements.get(statementId(cell.id, origin.agent, hash));
      if (filed?.subject.type === 'report') this.aboutReports.set(filed.id, true);
    }
  }

  private noteIdentities(): void {
    const { state, past, swarm } = this.replay.cell;
    for (const key of swarm.keys) this.formerRoles.set(`${swarm.name} ${key}`, swarm.kind);
    for (const resource of past.revisions.get(state.versions.revision)?.names ?? []) {
      const identity = state.configuration.identity(configEntryOf(resource)?.name ?? '');
      if (identity)
        for (const key of identity.keys)
          this.formerRoles.set(`${identity.name} ${key}`, identity.kind);
    }
  }
}
