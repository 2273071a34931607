import { targetSchema, type EvidenceAnswers } from '@aegis/protocol';
import * as z from 'zod';
import { count, hash, id, nextAs, text, time } from './openapi-fields.ts';

export const EVIDENCE_PURPOSES: Record<keyof EvidenceAnswers, string> = {
  upload: "Names the attachment in the request's body. It travels in a header.",
  download: 'Names the attachment to fetch. It travels in a header.',
  attachments: 'For an operator or auditor: whether each attachment is stored or erased.',
  ledger: "For an operator or auditor: the ledger's messages. It travels in a header.",
  agent_bundle: "One agent's events, certified by the AEGIS key. It travels in a header.",
  statement: 'Files a finding, a challenge or a ruling. Only a ruling has a `decision`.',
  statements: 'A page of the statements that go back to one release or report, oldest first.',
};

const statement = z.object({
  id,
  type: z.enum(['finding', 'challenge', 'ruling']),
  against: targetSchema,
  subject: targetSchema.describe('The release or report at the start of its thread.'),
  text,
  decision: z.enum(['upheld', 'overturned']).optional(),
  attachments: z.array(z.object({ name: text, hash })).optional(),
  by: text,
  role: z.enum(['operator', 'auditor']),
  at: time,
  sequence: count.describe("The ledger message that holds it, with the filer's signature."),
});

/** The kinds whose answer is bytes. */
export type StreamedKind = 'download' | 'ledger' | 'agent_bundle';

export const EVIDENCE_ANSWERS = {
  upload: z.object({ stored: z.literal(true) }),
  attachments: z.object({
    attachments: z.array(
      z.object({
        hash,
        status: z.enum(['unknown', 'stored', 'erasing', 'erased']),
        erasure: z.object({ release: id, by: text, at: time }).optional(),
      }),
    ),
  }),
  statement,
  statements: z.object({ statements: z.array(statement), next: nextAs('offset') }),
} satisfies {
  [Kind in Exclude<keyof EvidenceAnswers, StreamedKind>]: z.ZodType<EvidenceAnswers[Kind]>;
};
