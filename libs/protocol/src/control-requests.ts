import * as z from 'zod';
import { BOUNDS } from './bounds.ts';
import * as field from './fields.ts';
import { pointSchema, releaseIds, scopeSchema } from './operations.ts';
import { nonce, note } from './request-fields.ts';

/** Stops, tethers, leases and the way back to an earlier state. */
export const CONTROL_REQUESTS = [
  z.strictObject({ kind: z.literal('controls') }),
  z.strictObject({
    kind: z.literal('freeze'),
    scope: scopeSchema,
    end_leases: z.boolean().optional(),
    reason: note,
    nonce: nonce.unwrap().min(1),
  }),
  z.strictObject({
    kind: z.literal('revoke'),
    target: z.union([
      z.strictObject({ type: z.enum(['lease', 'tether']), id: field.id }),
      z.strictObject({ type: z.enum(['agent', 'operator', 'auditor', 'lens']), id: field.name }),
      z.strictObject({ type: z.literal('key'), id: field.publicKey }),
    ]),
    reason: note,
  }),
  z.strictObject({
    kind: z.literal('tether'),
    ttl_ms: z.int().min(BOUNDS.shortestTetherMs).max(BOUNDS.longestTetherMs),
    instance: field.label.optional(),
    nonce,
  }),
  z.strictObject({ kind: z.literal('untether'), tether: field.id }),
  z.strictObject({
    kind: z.literal('heartbeat'),
    tether: field.id,
    /** As the answer to `tether` gave it. */
    sequence: field.count,
    /** Higher each time, so that an old heartbeat keeps nothing alive. */
    count: field.count,
  }),
  z.strictObject({ kind: z.literal('renew'), release: field.id, nonce }),
  z.strictObject({ kind: z.literal('give_back'), release: field.id }),
  z.strictObject({
    kind: z.literal('leases'),
    ended: z.boolean().optional(),
    after: field.count.optional(),
    agent: field.name.optional(),
    credential: field.name.optional(),
  }),
  z.strictObject({ kind: z.literal('tethers'), offset: field.count.optional() }),
  z.strictObject({
    kind: z.literal('plan'),
    /** Needed unless `releases` is given. */
    to: pointSchema.optional(),
    scope: scopeSchema,
    releases: releaseIds.optional(),
    /** The revision to plan from, so that every page is of one plan. The present one by default. */
    from: field.count.optional(),
    offset: field.count.optional(),
  }),
  z.strictObject({
    kind: z.literal('diff'),
    from: pointSchema,
    to: pointSchema.optional(),
    prefix: field.resourceName.optional(),
    offset: field.count.optional(),
  }),
  z.strictObject({
    kind: z.literal('log'),
    resource: field.resourceName,
    before: field.count.optional(),
  }),
] as const;
