import * as z from 'zod';
import { BOUNDS } from './bounds.ts';
import * as field from './fields.ts';

/** How an operator lends a browser its name, and what only the console asks. */
export const CONSOLE_REQUESTS = [
  z.strictObject({
    kind: z.literal('invite'),
    /** The link's key, which may send one `sign_in` and nothing else. */
    key: field.publicKey,
    /** How long the browser then stays signed in. */
    ttl_ms: z.int().min(1000).max(BOUNDS.signInMs),
  }),
  z.strictObject({ kind: z.literal('sign_in'), key: field.publicKey }),
  /** Without `key`, every browser and unused link of the sender. */
  z.strictObject({ kind: z.literal('sign_out'), key: field.publicKey.optional() }),
  z.strictObject({ kind: z.literal('sign_ins') }),
  z.strictObject({ kind: z.literal('whoami') }),
  z.strictObject({ kind: z.literal('inbox') }),
  z.strictObject({ kind: z.literal('health') }),
] as const;
