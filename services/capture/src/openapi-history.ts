import type { HistoryAnswers } from '@aegis/protocol';
import * as z from 'zod';

export const HISTORY_PURPOSES: Record<keyof HistoryAnswers, string> = {
  sql: 'One read-only SELECT over the history.',
};

export const HISTORY_ANSWERS = {
  sql: z.object({ rows: z.array(z.unknown()) }),
} satisfies { [Kind in keyof HistoryAnswers]: z.ZodType<HistoryAnswers[Kind]> };
