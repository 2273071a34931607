import type { Trust } from '@aegis/evidence';
import type { Level } from './deliberation/replies.ts';
import type { OperatorRole } from './operator-roles.ts';

export interface Whoami {
  operator: string;
  roles: readonly OperatorRole[];
  /** For a browser's key. */
  expires_at?: string | undefined;
  trust: Trust;
}

export interface SignInView {
  operator: string;
  key: string;
  opened_at: string;
  expires_at: string;
}

export interface InboxItem {
  /** A `case` is an incident that has no plan waiting. */
  type: 'release' | 'case';
  id: string;
  agent: string;
  title: string;
  threat: Level;
  /** The cell's ground for that level. */
  why?: string | undefined;
  requested_at: string;
  expires_at?: string | undefined;
}

export interface InboxAnswer {
  /** The gravest first, and among equals the oldest. */
  items: InboxItem[];
  total: number;
}

export interface ConsoleAnswers {
  invite: { expires_at: string };
  sign_in: { expires_at: string };
  sign_out: { ended: number };
  sign_ins: { sign_ins: SignInView[] };
  whoami: Whoami;
  inbox: InboxAnswer;
  health: { services: { name: string; ready: boolean; reason?: string | undefined }[] };
}
