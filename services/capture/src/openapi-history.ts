import type { Json } from '@aegis/evidence';
import { LOGGED_OUTCOMES, type HistoryAnswers } from '@aegis/protocol';
import * as z from 'zod';

export const HISTORY_PURPOSES: Record<keyof HistoryAnswers, string> = {
  releases:
    'Past releases that match, newest first, or oldest first with `after`. An agent gets only its own.',
  sql: 'One read-only SELECT over the history, for operators and auditors.',
};

const loggedRelease = z.object({
  cursor: z.int(),
  id: z.string(),
  agent: z.string(),
  action: z.string(),
  resource: z.string(),
  outcome: z.enum(LOGGED_OUTCOMES),
  reasons: z.array(z.string()),
  asked_at: z.string(),
  at: z.string(),
  revision: z.int().optional(),
  verdicts: z.record(z.string(), z.string()),
  approvers: z.array(z.string()),
  observed: z.boolean(),
});

export const HISTORY_ANSWERS = {
  releases: z.object({
    releases: z.array(loggedRelease),
    next: z.int().optional(),
    through: z.int(),
  }),
  sql: z.object({
    columns: z.array(z.object({ name: z.string(), type: z.string() })),
    rows: z.array(z.array(z.unknown() as z.ZodType<Json>)),
  }),
} satisfies { [Kind in keyof HistoryAnswers]: z.ZodType<HistoryAnswers[Kind]> };
