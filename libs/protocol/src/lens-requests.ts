import * as z from 'zod';
import { BOUNDS } from './bounds.ts';
import { plan } from './deliberation/replies.ts';
import { circumstances } from './deliberation/subject.ts';
import * as field from './fields.ts';
import { attachments, nonce, note } from './request-fields.ts';

const wait_ms = field.count.max(BOUNDS.longPollMs).optional();

/** What users' own lenses send, and what is asked of the swarm. */
export const LENS_REQUESTS = [
  z.strictObject({
    kind: z.literal('docket'),
    /** Releases that the lens is judging already. */
    except: z.array(field.id).max(BOUNDS.docket).optional(),
    limit: z.int().min(1).max(BOUNDS.docket).optional(),
    wait_ms,
  }),
  z.strictObject({
    kind: z.literal('verdict'),
    release: field.id,
    request: field.hash,
    policy: field.count,
    vote: z.enum(['approve', 'deny', 'abstain', 'error']),
    reasons: field.reasons,
    raise: z.boolean().optional(),
  }),
  z.strictObject({
    kind: z.literal('assess'),
    idempotency_key: z.string().min(1).max(4096),
    attachments: attachments.unwrap().length(1, 'expected one attachment: the image or the report'),
    ...circumstances.shape,
  }),
  z.strictObject({
    kind: z.literal('case'),
    case: field.id,
    /** Waits for a later `version` than this. */
    after: field.count.optional(),
    wait_ms,
  }),
  z.strictObject({ kind: z.literal('cases'), offset: field.count.optional() }),
  z.strictObject({
    kind: z.literal('modify'),
    case: field.id,
    /** The release of the plan that waits, if one does. */
    replaces: field.id.optional(),
    plan,
    reason: note,
    nonce: nonce.unwrap().min(1),
  }),
  z.strictObject({ kind: z.literal('dismiss'), case: field.id, reason: note }),
] as const;
