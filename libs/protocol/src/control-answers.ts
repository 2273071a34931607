import type { Handover, Json } from '@aegis/evidence';
import type { Rollback } from './operations.ts';
import type { RevocationTarget } from './requests.ts';
import type { Scope } from './scope.ts';

/** A freeze, or the hold that a rollback leaves. */
export interface Restriction {
  id: string;
  scope: Scope;
  by: string;
  at: string;
  reason?: string | undefined;
}

export interface Revocation extends Omit<Restriction, 'id' | 'scope'> {
  target: RevocationTarget;
}

export interface Tag {
  name: string;
  revision: number;
  at: string;
}

export interface ControlsAnswer {
  revision: number;
  freezes: Restriction[];
  holds: Restriction[];
  /** The newest thousand of each. */
  revocations: Revocation[];
  tags: Tag[];
  lineage: Handover[];
}

export interface StopAnswer {
  id: string;
  /** False means "stopped, not yet recorded": it is in force, and goes on the ledger when that is possible. */
  recorded: boolean;
  /** Whether it would outlast a restart before then. */
  journaled: boolean;
  /** From custody: the leases that it ends. */
  leases?: LeaseSummary | undefined;
}

export interface LeaseSummary {
  count: number;
  /** The first hundred. */
  sample: LeaseView[];
  /** Stored secrets among them, which cannot be recalled, and who had each. */
  secrets: { credential: string; agents: string[] }[];
}

export interface LeaseView {
  id: string;
  release: string;
  status: 'active' | 'revoking' | 'ended';
  agent: string;
  action: string;
  resource: string;
  credential: string;
  /** False for a stored secret. */
  recallable: boolean;
  tether?: string | undefined;
  granted_at: string;
  expires_at: string;
  ended_at?: string | undefined;
  /** Why it ended, or is being revoked. */
  reason?: string | undefined;
}

export interface LeasePage {
  leases: LeaseView[];
  next?: number | undefined;
}

export interface TetherView {
  id: string;
  agent: string;
  instance?: string | undefined;
  ttl_ms: number;
  opened_at: string;
  /** Since its last heartbeat, not counting the watchdog's own outages. */
  silent_ms: number;
}

export interface TetherPage {
  tethers: TetherView[];
  next?: number | undefined;
}

/** A missing side means that the resource does not exist there. */
export interface Difference {
  resource: string;
  before?: Json | undefined;
  after?: Json | undefined;
}

export interface DiffPage {
  from: number;
  to: number;
  changes: Difference[];
  next?: number | undefined;
}

/** A resource that a selective rollback leaves alone, because someone else has changed it since. */
export interface Conflict {
  resource: string;
  changed_by: string;
  revision: number;
}

/** Permitted actions whose effects lie outside state. */
export interface Irreversible {
  count: number;
  /** There are older ones than were counted. */
  more: boolean;
  by_action: { action: string; count: number }[];
  /** The newest hundred. */
  sample: { release: string; agent: string; action: string; resource: string; at: string }[];
}

export interface PlanPage {
  /** What the operator signs. */
  operation: Rollback;
  from: number;
  changes: Difference[];
  conflicts: Conflict[];
  /** On the first page. */
  cannot_undo?: Irreversible | undefined;
  /** On the first page, if custody answered. */
  leases?: LeaseSummary | undefined;
  next?: number | undefined;
}

export interface LogEntry {
  revision: number;
  at: string;
  agent: string;
  action: string;
  release?: string | undefined;
  /** Missing for a deletion. */
  document?: Json | undefined;
}

export interface LogPage {
  /** Newest first. */
  versions: LogEntry[];
  /** Ask again with this as `before`. */
  next?: number | undefined;
}
