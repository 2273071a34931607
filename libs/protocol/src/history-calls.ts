import type { Json } from '@aegis/evidence';
import * as z from 'zod';
import { BOUNDS } from './bounds.ts';
import * as field from './fields.ts';

export const LOGGED_OUTCOMES = ['permitted', 'denied', 'expired', 'cancelled', 'pending'] as const;

const timeMs = field.count.max(8e15).optional();

const releases = z.strictObject({
  kind: z.literal('releases'),
  agent: field.name.optional(),
  action: field.label.optional(),
  /** At or under this name. */
  resource: field.resourceName.optional(),
  /** Open releases are listed only as `pending`. */
  outcome: z.enum(LOGGED_OUTCOMES).optional(),
  since_ms: timeMs,
  /** Not included. */
  until_ms: timeMs,
  before: field.count.optional(),
  /** With this cursor the oldest come first, and otherwise the newest. */
  after: field.count.optional(),
  limit: field.count.min(1).max(BOUNDS.logPageReleases).optional(),
});

const sql = z.strictObject({ kind: z.literal('sql'), query: z.string().min(1).max(16_000) });

/** What the history service answers. */
export const HISTORY_REQUESTS = [releases, sql] as const;

export interface LoggedRelease {
  /** Its place in the order in which releases ended. A rebuilt history gives the same one. */
  cursor: number;
  id: string;
  agent: string;
  action: string;
  resource: string;
  outcome: (typeof LOGGED_OUTCOMES)[number];
  reasons: string[];
  asked_at: string;
  /** When it ended; while it is open, when it was asked for. */
  at: string;
  revision?: number | undefined;
  /** Each lens's vote. */
  verdicts: Record<string, string>;
  approvers: string[];
  /** Denied by observing rules alone. */
  observed: boolean;
}

export interface PastReleases {
  releases: LoggedRelease[];
  /** The cursor of the next page, if there is one. */
  next?: number | undefined;
  /** The cursor of the last release that had ended, whether or not it matches. */
  through: number;
}

export interface SqlResult {
  columns: { name: string; type: string }[];
  /** Integers of 64 bits or more, and decimals, are strings, which lose no digit. */
  rows: Json[][];
}

export interface HistoryAnswers {
  releases: PastReleases;
  sql: SqlResult;
}

/** Capture's call to the history service, with the length of each writer's chain as capture has read it. */
export interface HistoryCall<Kind extends keyof HistoryAnswers> {
  query: Extract<z.infer<(typeof HISTORY_REQUESTS)[number]>, { kind: Kind }>;
  heights: Record<string, number>;
}
