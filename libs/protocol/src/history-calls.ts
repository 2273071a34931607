import * as z from 'zod';

/** What the history service answers. */
export const HISTORY_REQUESTS = [
  z.strictObject({ kind: z.literal('sql'), query: z.string() }),
] as const;

export interface HistoryAnswers {
  sql: { rows: unknown[] };
}
