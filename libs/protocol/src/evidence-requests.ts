import * as z from 'zod';
import { BOUNDS } from './bounds.ts';
import * as field from './fields.ts';
import { attachmentHashes } from './operations.ts';
import { attachments, nonce } from './request-fields.ts';

/** A release, an audit report by the SHA-256 of its file, or an earlier statement. */
export const targetSchema = z.union([
  z.strictObject({ type: z.enum(['release', 'statement']), id: field.id }),
  z.strictObject({ type: z.literal('report'), id: field.hash }),
]);

const statement = z
  .strictObject({
    kind: z.literal('statement'),
    type: z.enum(['finding', 'challenge', 'ruling']),
    against: targetSchema,
    text: z.string().max(BOUNDS.statementLength).regex(/\S/, 'expected some text'),
    decision: z.enum(['upheld', 'overturned']).optional(),
    attachments,
    nonce,
  })
  .refine(
    ({ type, decision }) => (type === 'ruling') === (decision !== undefined),
    'a ruling needs a decision, and nothing else takes one',
  );

/** Attachments, the ledger itself, and what people say of what it shows. */
export const EVIDENCE_REQUESTS = [
  z.strictObject({ kind: z.literal('upload'), hash: field.hash }),
  z.strictObject({ kind: z.literal('download'), hash: field.hash }),
  z.strictObject({ kind: z.literal('attachments'), hashes: attachmentHashes }),
  z.strictObject({
    kind: z.literal('ledger'),
    after: field.count.optional(),
    follow: z.boolean().optional(),
  }),
  z.strictObject({
    kind: z.literal('agent_bundle'),
    agent: field.name,
    /** The first and last ledger message to cover. */
    from: field.count.positive().optional(),
    to: field.count.positive().optional(),
    /** Leaves out every payload, and keeps its hash. */
    withhold: z.boolean().optional(),
  }),
  statement,
  z.strictObject({
    kind: z.literal('statements'),
    /** The id of a release or a statement, or the hash of a report. */
    about: z.union([field.id, field.hash]),
    offset: field.count.optional(),
  }),
] as const;

export type StatementTarget = z.infer<typeof targetSchema>;
