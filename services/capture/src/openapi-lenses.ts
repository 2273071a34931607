import { CASE_STATUSES, type CaseView, type LensAnswers } from '@aegis/protocol';
import { circumstances, LEVELS, plan, rulesSchema } from '@aegis/protocol/deliberation';
import * as z from 'zod';
import { count, hash, id, nextAs, opaque, text, texts, time } from './openapi-fields.ts';

export const LENS_PURPOSES: Record<keyof LensAnswers, string> = {
  docket: "For a user's lens: the releases that lack its verdict, waiting up to `wait_ms` for one.",
  verdict: "A user's lens votes on one request hash under one policy version.",
  assess: 'Reports an incident to the swarm. Upload its image or report first.',
  case: 'A case with its stages, waiting up to `wait_ms` for a `version` above `after`.',
  cases: 'A page of the incidents that are still to get a plan or be dismissed.',
  modify:
    "An officer's plan for an incident, alone in its envelope. It ends the plan that it `replaces`.",
  dismiss: 'An officer closes an incident that has no plan.',
};

const heading = circumstances.extend({
  id,
  kind: z.enum(['incident', 'release']),
  agent: text,
  requested_at: time,
  status: z.enum(CASE_STATUSES),
});

const level = z.enum(LEVELS);

const view = z.object({
  ...heading.shape,
  version: count,
  attachment: hash.optional(),
  rules: rulesSchema.optional(),
  stages: z.array(opaque<CaseView['stages'][number]>('A stage record, as docs/swarm.md has it.')),
  consensus: z.boolean(),
  conclusion: opaque<NonNullable<CaseView['conclusion']>>(
    'Its `outcome`, with a `level`, or the `reason` for a referral.',
  ).optional(),
  positions: z.array(opaque<CaseView['positions'][number]>('Who said what, at which `level`.')),
  disagreement: z.object({ risk: level, critic: level, critic_own_view: level }).optional(),
  evidence: z.array(z.object({ id: text, source: text, text })),
  unknowns: texts,
  missing: z.array(z.object({ source: text, reason: text })),
  failure: opaque<NonNullable<CaseView['failure']>>(
    'Its `stage`, `code` and `message`.',
  ).optional(),
  plan: plan.optional().describe("Commander's, which exists only with consensus."),
  plans: z.array(
    z.object({
      release: id,
      outcome: z.enum([
        'due',
        'void',
        'pending',
        'rejected',
        'permitted',
        'denied',
        'expired',
        'cancelled',
      ]),
      plan,
      by: text.optional(),
      reason: text.optional(),
      replaces: id.optional(),
    }),
  ),
  dropped: text.optional(),
  dismissed: z.object({ by: text, at: time, reason: text.optional() }).optional(),
  undecided: z.boolean(),
});

export const LENS_ANSWERS = {
  docket: z.object({
    policy: count.describe('The policy version that each verdict must name.'),
    releases: z.array(
      z.object({ id, agent: text, request_text: text, requested_at: time, expires_at: time }),
    ),
  }),
  verdict: z.object({ recorded: z.literal(true) }),
  assess: view,
  case: view,
  cases: z.object({ cases: z.array(heading), next: nextAs('offset') }),
  modify: view,
  dismiss: view,
} satisfies { [Kind in keyof LensAnswers]: z.ZodType<LensAnswers[Kind]> };
