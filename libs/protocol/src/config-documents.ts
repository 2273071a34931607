import { isUsablePublicKey } from '@aegis/evidence';
import { BUILT_IN_GROUPS } from '@aegis/policy';
import * as z from 'zod';
import { BOUNDS } from './bounds.ts';
import * as field from './fields.ts';
import { OPERATOR_ROLES } from './operator-roles.ts';

export const policyDocument = z.strictObject({ source: z.string() });

export const identityDocument = z.strictObject({
  keys: z
    .array(field.publicKey.refine(isUsablePublicKey, 'not a usable Ed25519 public key'))
    .min(1)
    .max(64),
  groups: z
    .array(
      field.name.refine(
        (group) => !BUILT_IN_GROUPS.includes(group),
        'the groups agents, operators and auditors are built in',
      ),
    )
    .max(64),
});

export const operatorDocument = identityDocument.extend({
  roles: z.array(z.enum(OPERATOR_ROLES)).min(1).max(OPERATOR_ROLES.length).optional(),
});

const ttl_ms = z.int().min(1000).max(BOUNDS.leaseMs);

export const credentialDocument = z.discriminatedUnion('backend', [
  z.strictObject({ backend: z.literal('token'), ttl_ms }),
  /** `version` is a salted hash that names the value in custody; the value is never in the ledger. */
  z.strictObject({ backend: z.literal('secret'), version: field.hash, ttl_ms }),
]);

export const serviceDocument = z.strictObject({
  key: field.publicKey,
  /** What secrets are sealed to, if the service is custody. */
  sealing_key: field.publicKey,
  endorsement: field.signature,
});

export type ServiceDocument = z.infer<typeof serviceDocument>;
export type PolicyDocument = z.infer<typeof policyDocument>;
export type IdentityDocument = z.infer<typeof operatorDocument>;
export type CredentialDocument = z.infer<typeof credentialDocument>;
