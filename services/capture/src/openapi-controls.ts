import type { Handover, Json } from '@aegis/evidence';
import { operationSchema, scopeSchema, type Answers } from '@aegis/protocol';
import * as z from 'zod';
import { about, count, hash, id, nextAs, opaque, text, texts, time } from './openapi-fields.ts';

export const lineage = z.array(opaque<Handover>('A handover, as spec/formats.md defines it.'));

const ordered = { by: text, at: time, reason: text.optional() };
const Restriction = z.object({ id, scope: scopeSchema, ...ordered });
const document = z.custom<Json>().optional().describe('Missing where the resource does not exist.');
const differences = z.array(z.object({ resource: text, before: document, after: document }));

const LeaseView = z.object({
  id: text,
  release: id,
  status: z.enum(['active', 'revoking', 'ended']),
  ...about,
  credential: text,
  recallable: z.boolean().describe('False for a stored secret.'),
  tether: id.optional(),
  granted_at: time,
  expires_at: time,
  ended_at: time.optional(),
  reason: text.optional(),
});

const leasesEnded = z
  .object({
    count,
    sample: z.array(LeaseView).describe('The first hundred.'),
    secrets: z
      .array(z.object({ credential: text, agents: texts }))
      .describe('Stored secrets among them, which cannot be recalled, and who had each.'),
  })
  .optional()
  .describe('The leases that it ends, if custody answered.');

const Stop = z.object({
  id,
  recorded: z.boolean().describe('If false it is in force, and is recorded when that is possible.'),
  journaled: z.boolean().describe('Whether it would outlast a restart before then.'),
  leases: leasesEnded,
});

/** The answers about stops, tethers, the state's history and keys. */
export const CONTROL_ANSWERS = {
  controls: z.object({
    revision: count,
    freezes: z.array(Restriction),
    holds: z.array(Restriction),
    revocations: z.array(
      z.object({
        target: z.union([
          z.object({ type: z.enum(['lease', 'tether']), id }),
          z.object({ type: z.enum(['agent', 'operator', 'auditor', 'lens']), id: text }),
          z.object({ type: z.literal('key'), id: hash }),
        ]),
        ...ordered,
      }),
    ),
    tags: z.array(z.object({ name: text, revision: count, at: time })),
    lineage,
  }),
  freeze: Stop,
  revoke: Stop,
  tether: z.object({ tether: id, sequence: count }),
  untether: z.object({ closed: z.literal(true) }),
  heartbeat: z.union([
    z.object({
      status: z.literal('live'),
      ended: z.array(id).describe('Releases whose leases, on this tether, were lately ended.'),
    }),
    z.object({ status: z.literal('severed') }),
  ]),
  leases: z.object({ leases: z.array(LeaseView), next: nextAs('after') }),
  tethers: z.object({
    tethers: z.array(
      z.object({
        id,
        agent: text,
        instance: text.optional(),
        ttl_ms: count,
        opened_at: time,
        silent_ms: count,
      }),
    ),
    next: nextAs('offset'),
  }),
  plan: z.object({
    operation: operationSchema.options[3].describe('Send it as the `operation` of a release.'),
    from: count,
    changes: differences,
    conflicts: z.array(z.object({ resource: text, changed_by: text, revision: count })),
    cannot_undo: z
      .object({
        count,
        more: z.boolean().describe('There are older ones than were counted.'),
        by_action: z.array(z.object({ action: text, count })),
        sample: z.array(z.object({ release: id, ...about, at: time })),
      })
      .optional()
      .describe('On the first page: permitted actions whose effects lie outside state.'),
    leases: leasesEnded,
    next: nextAs('offset'),
  }),
  diff: z.object({ from: count, to: count, changes: differences, next: nextAs('offset') }),
  log: z.object({
    versions: z.array(
      z.object({
        revision: count,
        at: time,
        agent: text,
        action: text,
        release: id.optional(),
        document,
      }),
    ),
    next: nextAs('before'),
  }),
  next_key: z.object({ key: hash, endorsement: text, sealing_key: hash }),
} satisfies { [Kind in keyof Answers]?: z.ZodType<Answers[Kind]> };
