import { OPERATOR_ROLES, type ConsoleAnswers, type Whoami } from '@aegis/protocol';
import { LEVELS } from '@aegis/protocol/deliberation';
import * as z from 'zod';
import { count, hash, id, opaque, text, time } from './openapi-fields.ts';

export const CONSOLE_PURPOSES: Record<keyof ConsoleAnswers, string> = {
  invite: "An operator names a sign-in link's key, which may then send one `sign_in`.",
  sign_in: "A link's key names the browser's key that is to sign under the operator's name.",
  sign_out: "Ends one of the operator's sign-ins, or all of them and its unused links.",
  sign_ins: 'For an operator or auditor: the browsers that are signed in.',
  whoami: "An operator's name and roles, and the cell's trust file.",
  inbox: 'For an operator or auditor: the gravest releases and incidents that wait for a person.',
  health: 'For an operator or auditor: whether each service is ready.',
};

const lent = z.object({ expires_at: time });

export const CONSOLE_ANSWERS = {
  invite: lent,
  sign_in: lent,
  sign_out: z.object({ ended: count }),
  sign_ins: z.object({
    sign_ins: z.array(z.object({ operator: text, key: hash, opened_at: time, expires_at: time })),
  }),
  whoami: z.object({
    operator: text,
    roles: z.array(z.enum(OPERATOR_ROLES)),
    expires_at: time.optional(),
    trust: opaque<Whoami['trust']>('The trust file, on the word of capture alone.'),
  }),
  inbox: z.object({
    items: z.array(
      z.object({
        type: z.enum(['release', 'case']),
        id,
        agent: text,
        title: text,
        threat: z.enum(LEVELS),
        why: text.optional(),
        requested_at: time,
        expires_at: time.optional(),
      }),
    ),
    total: count,
  }),
  health: z.object({
    services: z.array(z.object({ name: text, ready: z.boolean(), reason: text.optional() })),
  }),
} satisfies { [Kind in keyof ConsoleAnswers]: z.ZodType<ConsoleAnswers[Kind]> };
