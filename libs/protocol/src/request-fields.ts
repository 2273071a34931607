import * as z from 'zod';
import { BOUNDS } from './bounds.ts';
import * as field from './fields.ts';

/** Makes two otherwise equal requests differ, and a request's hash unguessable. */
export const nonce = z.string().max(64).optional();
export const note = z
  .string()
  .max(BOUNDS.reasonLength / 2)
  .optional();
export const attachments = z
  .array(z.strictObject({ name: field.label, hash: field.hash }))
  .max(BOUNDS.attachmentsPerRequest)
  .optional();
