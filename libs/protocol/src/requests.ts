import { changedName, isUnder } from '@aegis/policy';
import * as z from 'zod';
import { BOUNDS } from './bounds.ts';
import * as field from './fields.ts';

/** Makes two otherwise equal requests differ, and a request's hash unguessable. */
const nonce = z.string().max(64).optional();
const note = z
  .string()
  .max(BOUNDS.reasonLength / 2)
  .optional();
const attachments = z
  .array(z.strictObject({ name: field.label, hash: field.hash }))
  .max(BOUNDS.attachmentsPerRequest)
  .optional();

const change = z.union(
  [
    z.strictObject({ set: field.resourceName, document: field.json }),
    z.strictObject({ delete: field.resourceName }),
  ],
  'expected {"set": RESOURCE, "document": JSON} or {"delete": RESOURCE}, with a valid resource name',
);

const release = z
  .strictObject({
    kind: z.literal('release'),
    idempotency_key: z.string().min(1).max(4096),
    action: field.label,
    resource: field.resourceName,
    params: field.jsonObject.optional(),
    changes: z.array(change).optional(),
    if_revision: field.count.optional(),
    credential: field.name.optional(),
    sealing_key: field.publicKey.optional(),
    attachments,
    nonce,
  })
  .check(({ value, issues }) => {
    const complain = (message: string): void =>
      void issues.push({ code: 'custom', message, input: value });
    if (value.credential !== undefined && value.sealing_key === undefined) {
      complain('a request for a credential needs a sealing_key to receive it under');
    }
    if (!value.changes) return;
    const names = value.changes.map(changedName);
    const outside = names.find((name) => !isUnder(name, value.resource));
    if (outside !== undefined) complain(`changes: ${outside} is not under ${value.resource}`);
    if (new Set(names).size < names.length) complain('changes: a resource is named twice');
  });

export const requestSchema = z.discriminatedUnion('kind', [
  release,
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
    revision: field.count.optional(),
    offset: field.count.optional(),
  }),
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
  z.strictObject({ kind: z.literal('upload'), hash: field.hash }),
  z.strictObject({ kind: z.literal('download'), hash: field.hash }),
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
