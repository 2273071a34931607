import { changedName, isUnder } from '@aegis/policy';
import * as z from 'zod';
import { BOUNDS } from './bounds.ts';
import * as field from './fields.ts';
import { HISTORY_REQUESTS } from './history-calls.ts';
import { isPolicyScope, nameOfOperation, rollbackScopeProblem } from './operation-names.ts';
import {
  operationSchema,
  pointSchema,
  releaseIds,
  scopeSchema,
  type Operation,
} from './operations.ts';
import { SERVICES } from './services.ts';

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
    tether: field.id.optional(),
    operation: operationSchema.optional(),
    attachments,
    nonce,
  })
  .check(({ value, issues }) => {
    const complain = (message: string): void =>
      void issues.push({ code: 'custom', message, input: value });
    if (value.credential !== undefined && value.sealing_key === undefined) {
      complain('a request for a credential needs a sealing_key to receive it under');
    }
    const misnamed = value.operation && operationProblem(value.operation, value);
    if (misnamed) complain(`operation: ${misnamed}`);
    if (!value.changes) return;
    const names = value.changes.map(changedName);
    const outside = names.find((name) => !isUnder(name, value.resource));
    if (outside !== undefined) complain(`changes: ${outside} is not under ${value.resource}`);
    if (new Set(names).size < names.length) complain('changes: a resource is named twice');
  });

function operationProblem(
  operation: Operation,
  request: { action: string; resource: string; changes?: unknown; credential?: unknown },
): string | undefined {
  const { action, resource } = nameOfOperation(operation);
  if (request.action !== action || request.resource !== resource)
    return `it must be asked for as ${action} on ${resource}`;
  const isRollback = operation.type === 'rollback';
  // Every service needs the policy's text, so that rollback alone carries its change.
  const needsChanges = isRollback && isPolicyScope(operation.scope);
  if ((request.changes !== undefined) !== needsChanges || request.credential !== undefined) {
    return 'it takes no credential, and only a rollback of the policy lists its changes';
  }
  return isRollback ? rollbackScopeProblem(operation.scope) : undefined;
}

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
      z.strictObject({ type: z.enum(['agent', 'operator']), id: field.name }),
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
  ...HISTORY_REQUESTS,
  z.strictObject({ kind: z.literal('next_key'), service: z.enum(SERVICES) }),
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
export type StopRequest = RequestOf<'freeze' | 'revoke'>;
export type RevocationTarget = RequestOf<'revoke'>['target'];
