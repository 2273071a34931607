import type { EventProof, Json } from '@aegis/evidence';
import {
  REFUSAL_STATUS,
  type Answers,
  type LeaseAnswer,
  type RefusalCode,
  type Refused,
  type TokenCheck,
} from '@aegis/protocol';
import * as z from 'zod';
import { CONSOLE_ANSWERS } from './openapi-console.ts';
import { CONTROL_ANSWERS, lineage } from './openapi-controls.ts';
import { EVIDENCE_ANSWERS, type StreamedKind } from './openapi-evidence.ts';
import { about, count, hash, id, nextAs, opaque, text, texts, time } from './openapi-fields.ts';
import { HISTORY_ANSWERS } from './openapi-history.ts';
import { LENS_ANSWERS } from './openapi-lenses.ts';

// These only describe. `satisfies` ties each to the type that the handlers return.

const next = nextAs('offset');
const eventProof = opaque<EventProof>('An event proof, as spec/formats.md defines it.');

const Report = z.object({
  status: z.enum(['done', 'failed']),
  detail: text.optional(),
  at: time,
}) satisfies z.ZodType<Answers['report']>;

const Lease = z.object({
  id: text,
  status: z.enum(['pending', 'active', 'revoking', 'ended', 'refused']),
  recallable: z.boolean().optional().describe('False for a stored secret.'),
  expires_at: time.optional(),
  expires_in_ms: count.optional().describe('The same, for a holder whose clock may be off.'),
  reason: text.optional(),
  sealed: text
    .optional()
    .describe("The credential, sealed to the request's `sealing_key` with `id` as context."),
  sealed_by: hash.optional().describe("Custody's sealing key, which changes with a rotation."),
}) satisfies z.ZodType<LeaseAnswer>;

const ReleaseAnswer = z.object({
  id,
  outcome: z.enum(['permitted', 'denied', 'expired', 'cancelled', 'pending']),
  reasons: texts.describe('Why it was not permitted, or what it still lacks.'),
  request_hash: hash,
  observed: z.literal(true).optional().describe('Denied by observing rules alone.'),
  observation: opaque<NonNullable<Answers['release']['observation']>>(
    "With `observed`: both keys' word for it, as spec/formats.md defines it.",
  ).optional(),
  waiting_for: z.enum(['services', 'swarm', 'people']).optional(),
  expires_at: time.optional().describe('While pending: when the release expires.'),
  replayed: z.boolean().optional().describe('The idempotency key had been used before.'),
  revision: count.optional().describe('The revision that its changes made.'),
  permit: opaque<NonNullable<Answers['release']['permit']>>(
    'An `aegis-permit/1`, as spec/formats.md defines it. Pass it on unchanged.',
  ).optional(),
  lease: Lease.optional(),
  report: Report.optional(),
  redeemed: z.object({ by: text, at: time }).optional(),
}) satisfies z.ZodType<Answers['release']>;

const ReleaseDetail = ReleaseAnswer.extend({
  agent: text,
  request_text: text.optional().describe('The signed text. Left out when `permit` holds it.'),
  requested_at: time,
  ended_at: time.optional(),
  policy: count.describe('The policy version that a vote must name.'),
  verdicts: z.array(
    z.object({
      lens: text,
      vote: z.enum(['approve', 'deny', 'abstain', 'error']),
      reasons: texts,
      raise: z.boolean().optional(),
    }),
  ),
  votes: z.array(
    z.object({
      operator: text,
      vote: z.enum(['approve', 'deny']),
      reason: text.optional(),
      at: time,
    }),
  ),
}) satisfies z.ZodType<Answers['show']>;

const ProvenChanges = z.object({
  cortex: eventProof,
  aegis: eventProof,
  lineage,
  count: count.describe('How many changes the revision made in all.'),
  changes: z.array(
    z.object({
      change: z.union([
        z.object({ set: text, document: z.custom<Json>() }),
        z.object({ delete: text }),
      ]),
      index: count,
      path: z.array(hash).describe('To the `changes_root` that both keys signed.'),
    }),
  ),
});

/** The answer to each kind of request that is answered in JSON. */
export const ANSWERS = {
  release: ReleaseAnswer,
  record: z.object({ recorded: z.literal(true) }),
  vote: ReleaseAnswer,
  cancel: ReleaseAnswer,
  report: Report,
  redeem: z.object({ redeemed: z.literal(true), at: time }),
  show: ReleaseDetail,
  pending: z.object({
    releases: z.array(
      z.object({ id, ...about, requested_at: time, expires_at: time, reasons: texts }),
    ),
    next,
  }),
  state: z.object({
    revision: count,
    resources: z
      .array(z.tuple([text, z.custom<Json>()]))
      .describe('Pairs of a name and its document.'),
    next,
  }),
  changes: z.object({
    revisions: z.array(ProvenChanges),
    after: count.describe('Ask next with this, `offset` and `compact_through`.'),
    offset: count,
    epoch: count.describe('When this changes, start again from revision 0.'),
    compact_through: count.optional(),
  }),
  renew: Lease,
  give_back: Lease,
  ...CONTROL_ANSWERS,
  ...HISTORY_ANSWERS,
  ...CONSOLE_ANSWERS,
  ...LENS_ANSWERS,
  connect: z.object({ servers: texts, jwt: text, inbox_prefix: text }),
  stage_secret: z.object({ staged: z.literal(true) }),
  ...EVIDENCE_ANSWERS,
} satisfies { [Kind in Exclude<keyof Answers, StreamedKind>]: z.ZodType<Answers[Kind]> };

export const refused = z.object({
  error: z.object({
    code: z.enum(Object.keys(REFUSAL_STATUS) as RefusalCode[]),
    message: text,
    retry_after_ms: count.optional().describe('Present when the same request may succeed later.'),
    params: texts.optional().describe('With `sensitive_params`: those to send as attachments.'),
  }),
}) satisfies z.ZodType<Refused>;

export const tokenCheck = z.union([
  z.object({ active: z.literal(false) }),
  z.object({
    active: z.literal(true),
    lease: text,
    release: id,
    ...about,
    credential: text,
    expires_at: time,
  }),
]) satisfies z.ZodType<TokenCheck>;
