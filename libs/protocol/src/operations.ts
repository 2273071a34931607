import * as z from 'zod';
import { BOUNDS } from './bounds.ts';
import * as field from './fields.ts';
import { TAG_NAME } from './operation-names.ts';
import { note } from './request-fields.ts';

export const scopeSchema = z.strictObject({
  agent: field.name.optional(),
  prefixes: z.array(field.resourceName).min(1).max(BOUNDS.scopeItems).optional(),
});

export const releaseIds = z.array(field.id).min(1).max(BOUNDS.scopeItems);

export const attachmentHashes = z.array(field.hash).min(1).max(BOUNDS.scopeItems);

export const tagName = z
  .string()
  .regex(TAG_NAME, 'expected up to 128 letters, digits and . _ @ -, starting with a letter');

/** A revision, a tag, or a time in milliseconds. */
export const pointSchema = z.union([
  z.strictObject({ revision: field.count }),
  z.strictObject({ tag: tagName }),
  z.strictObject({ time_ms: field.count.max(8e15) }),
]);

/**
 * Undoes the changes made in the scope after `revision`. With `scope.agent` or `releases` it undoes only
 * theirs, and leaves a resource alone that others have changed since.
 */
const rollbackSchema = z.strictObject({
  type: z.literal('rollback'),
  revision: field.count,
  /** Leases granted from here on, and after the revision, are ended. */
  since_ms: field.count,
  scope: scopeSchema,
  releases: releaseIds.optional(),
  /** The root of the changes that the operator saw. With it, a plan that the state has outrun is denied. */
  changes_root: field.hash.optional(),
});

/** What a release can ask of the cell itself. Each loosens a stop, rewrites state or destroys evidence, so it passes the gate. */
export const operationSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('unfreeze'), ids: releaseIds }),
  z.strictObject({ type: z.literal('lift'), ids: releaseIds }),
  z.strictObject({ type: z.literal('tag'), name: tagName, revision: field.count }),
  rollbackSchema,
  z.strictObject({ type: z.literal('erase'), hashes: attachmentHashes, reason: note }),
]);

export type Operation = z.infer<typeof operationSchema>;
export type Rollback = z.infer<typeof rollbackSchema>;
export type Point = z.infer<typeof pointSchema>;
