import * as z from 'zod';
import { BOUNDS } from './bounds.ts';
import { CONSOLE_REQUESTS } from './console-requests.ts';
import { CONTROL_REQUESTS } from './control-requests.ts';
import { EVIDENCE_REQUESTS } from './evidence-requests.ts';
import * as field from './fields.ts';
import { HISTORY_REQUESTS } from './history-calls.ts';
import { LENS_REQUESTS } from './lens-requests.ts';
import { pointSchema } from './operations.ts';
import { releaseRequest } from './release-request.ts';
import { attachments, nonce, note } from './request-fields.ts';
import { WRITERS } from './services.ts';

export const requestSchema = z.discriminatedUnion('kind', [
  releaseRequest,
  z.strictObject({
    kind: z.literal('record'),
    type: field.label,
    payload: field.json,
    release: field.id.optional(),
    attachments,
    nonce,
  }),
  z.strictObject({
    kind: z.literal('vote'),
    release: field.id,
    request: field.hash,
    policy: field.count,
    vote: z.enum(['approve', 'deny']),
    reason: note,
  }),
  z.strictObject({ kind: z.literal('cancel'), release: field.id }),
  z.strictObject({
    kind: z.literal('report'),
    release: field.id,
    status: z.enum(['done', 'failed']),
    detail: note,
  }),
  z.strictObject({
    kind: z.literal('redeem'),
    release: field.id,
    /** See `holderProof`. */
    proof: field.hash,
    nonce: nonce.unwrap().min(1),
  }),
  z.strictObject({
    kind: z.literal('show'),
    release: field.id,
    wait_ms: field.count.max(BOUNDS.longPollMs).optional(),
    wait_for_people: z.boolean().optional(),
    sealing_key: field.publicKey.optional(),
  }),
  z.strictObject({ kind: z.literal('pending'), offset: field.count.optional() }),
  z.strictObject({
    kind: z.literal('state'),
    prefix: field.resourceName.optional(),
    at: pointSchema.optional(),
    offset: field.count.optional(),
  }),
  z.strictObject({
    kind: z.literal('changes'),
    after: field.count,
    offset: field.count.optional(),
    prefix: field.resourceName.optional(),
    /** Leaves out each change that another has replaced by this revision. */
    compact_through: z.union([field.count, z.literal('now')]).optional(),
    wait_ms: field.count.max(BOUNDS.longPollMs).optional(),
  }),
  ...CONSOLE_REQUESTS,
  ...CONTROL_REQUESTS,
  ...EVIDENCE_REQUESTS,
  ...HISTORY_REQUESTS,
  ...LENS_REQUESTS,
  z.strictObject({ kind: z.literal('next_key'), service: z.enum(WRITERS) }),
  z.strictObject({
    kind: z.literal('connect'),
    nats_user: z.string().regex(/^U[A-Z2-7]{55}$/, 'expected the public key of a NATS user'),
  }),
  z.strictObject({
    kind: z.literal('stage_secret'),
    credential: field.name,
    sealing_key: field.publicKey,
    sealed: z.base64(),
  }),
]);

export const envelopeSchema = z.strictObject({
  cell: z.string().max(128),
  agent: field.name,
  key: field.publicKey,
  issued_at: field.timestamp,
  expires_at: field.timestamp,
  requests: z.array(z.string()).min(1),
  signature: field.signature,
});

export type Request = z.infer<typeof requestSchema>;
export type RequestKind = Request['kind'];
type RequestsByKind = { [Each in Request as Each['kind']]: Each };
export type RequestOf<Kind extends RequestKind> = RequestsByKind[Kind];
export type ReleaseRequest = RequestOf<'release'>;
export type StopRequest = RequestOf<'freeze' | 'revoke'>;
export type RevocationTarget = RequestOf<'revoke'>['target'];
