import { changedName, isUnder } from '@aegis/policy';
import * as z from 'zod';
import * as field from './fields.ts';
import { isPolicyScope, nameOfOperation, rollbackScopeProblem } from './operation-names.ts';
import { operationSchema, type Operation } from './operations.ts';
import { attachments, nonce } from './request-fields.ts';

const change = z.union(
  [
    z.strictObject({ set: field.resourceName, document: field.json }),
    z.strictObject({ delete: field.resourceName }),
  ],
  'expected {"set": RESOURCE, "document": JSON} or {"delete": RESOURCE}, with a valid resource name',
);

export const releaseRequest = z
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
