import { JsonError, parseCanonicalJson, type EventText } from '@aegis/evidence';
import * as z from 'zod';
import { BOUNDS } from './bounds.ts';
import { compiled } from './compiled.ts';
import { rulesSchema } from './deliberation/stage.ts';
import * as field from './fields.ts';
import { envelopeSchema } from './requests.ts';
import { lensOf, SWARM_SERVICE } from './services.ts';

/** An agent's envelope; a request that was refused or only asked a question leaves just its hash. */
const received = envelopeSchema.omit({ cell: true }).extend({
  requests: z.array(z.union([z.string(), z.strictObject({ hash: field.hash })])).min(1),
});

/**
 * Each a `releaseRef`, which binds the event to one exact request. One event speaks for all the
 * releases of which its writer says the same, since reading events is most of what services do.
 */
const about = { releases: z.array(z.string()).min(1) };

/** Of a denial by observing rules alone: the configuration that it was judged under. */
const observed = field.count.optional();

/** What each of the two keys signs. */
const signed = {
  ...about,
  config: field.count,
  expires_ms: field.count,
  /** Of a release that changes state: the Merkle root of its changes. */
  changes_root: field.hash.optional(),
  /** Of a release that replaces a signer's key: this key's signature on the handover. */
  handover: field.signature.optional(),
};

/** An operator's envelope with its one freeze or revocation, and when a service took it. */
export const stopOrderSchema = envelopeSchema.omit({ cell: true, requests: true }).extend({
  text: z.string(),
  received_ms: field.count,
});

/** Changes under `aegis/` that both signers were ordered to make by whoever holds their files. */
export const recoverySchema = z.strictObject({
  id: field.id,
  config: field.count,
  changes: z.array(z.strictObject({ set: field.resourceName, document: field.json })).min(1),
});

const tethers = z.array(field.id).min(1);

const charge = z.strictObject({
  /** A hash of the limit's name and key. */
  budget: field.id,
  millionths: z.string().regex(/^\d{1,400}$/),
  window_ms: field.count.positive(),
});

function event<Schema extends z.ZodType>(
  writer: string,
  schema: Schema,
): { writer: string; schema: Schema } {
  return { writer, schema };
}

const ANY_LENS = 'any lens';

/** Every event type, with the one writer that may write it. */
const EVENTS = {
  'cell.created': event(
    'signer-aegis',
    z.strictObject({
      writers: z.record(z.string(), field.publicKey),
      custody_sealing_key: field.publicKey,
      resources: z.record(field.resourceName, field.json),
    }),
  ),
  'requests.received': event('capture', received),
  'records.received': event('capture', received),
  'lens.voted': event(
    ANY_LENS,
    z.strictObject({
      ...about,
      policy: field.count,
      vote: z.enum(['approve', 'deny', 'abstain', 'error']),
      reasons: field.reasons,
      raise: z.boolean().optional(),
      until_ms: field.count.max(8e15).optional(),
      charges: z.array(charge).optional(),
    }),
  ),
  /** The swarm takes up an incident, or a release by its id, under these rules. */
  'case.opened': event(SWARM_SERVICE, z.strictObject({ case: field.id, rules: rulesSchema })),
  'case.staged': event(SWARM_SERVICE, z.strictObject({ case: field.id, record: field.json })),
  /** The swarm cannot go on with the case, which is left to a person. */
  'case.dropped': event(
    SWARM_SERVICE,
    z.strictObject({ case: field.id, reason: z.string().max(BOUNDS.reasonLength) }),
  ),
  'quorum.tallied': event(
    'quorum',
    z.strictObject({ ...about, policy: field.count, result: z.enum(['approved', 'denied']) }),
  ),
  'release.attested': event('signer-cortex', z.strictObject(signed)),
  'release.declined': event(
    'signer-cortex',
    z.strictObject({ ...about, reasons: field.reasons, observed }),
  ),
  'release.permitted': event(
    'signer-aegis',
    z.strictObject({
      ...signed,
      revision: field.count.optional(),
    }),
  ),
  'release.refused': event(
    'signer-aegis',
    z.strictObject({
      ...about,
      outcome: z.enum(['denied', 'expired', 'cancelled']),
      reasons: field.reasons,
      observed,
    }),
  ),
  /** The request at `sequence` reused the id of a release that had ended, and counts for nothing. */
  'release.repeated': event(
    'signer-aegis',
    z.strictObject({ release: field.id, sequence: field.count }),
  ),
  'permit.redeemed': event(
    'signer-aegis',
    z.strictObject({ release: field.id, redemption: field.hash, by: field.name }),
  ),
  'redemption.refused': event(
    'signer-aegis',
    z.strictObject({ release: field.id, redemption: field.hash, reasons: field.reasons }),
  ),
  'stop.ordered': event('signer-aegis', stopOrderSchema),
  /** A relayed order that no operator validly signed. Its id stays free, or a forgery could use up a real stop's. */
  'stop.dismissed': event('signer-aegis', z.strictObject({ id: field.id })),
  /** An order that custody took and has not seen recorded, for the AEGIS-key signer to find. */
  'stop.relayed': event('custody', stopOrderSchema),
  'tethers.lapsed': event('tether', z.strictObject({ tethers })),
  'tethers.severed': event(
    'signer-aegis',
    z.strictObject({ tethers, cause: z.enum(['lapsed', 'closed']) }),
  ),
  'service.changed': event(
    'tether',
    z.strictObject({ service: z.string(), well: z.boolean(), reasons: field.reasons }),
  ),
  'recovery.attested': event('signer-cortex', recoverySchema),
  'recovery.permitted': event('signer-aegis', recoverySchema),
  /** The ledger was put back from a copy that lacks what followed; `lost_through` is the last sequence known. */
  'cell.restored': event(
    'signer-aegis',
    z.strictObject({ id: field.id, lost_through: field.count }),
  ),
  'checkpoint.sealed': event('signer-aegis', z.strictObject({ note: z.string() })),
  'lease.granted': event(
    'custody',
    z.strictObject({ releases: z.array(field.id), expires_ms: field.count }),
  ),
  'lease.refused': event(
    'custody',
    z.strictObject({ releases: z.array(field.id), reason: z.string() }),
  ),
  'lease.renewed': event(
    'custody',
    z.strictObject({ releases: z.array(field.id), expires_ms: field.count }),
  ),
  /** The backend has confirmed that the credential no longer works, or it is a stored secret. */
  'lease.ended': event(
    'custody',
    z.strictObject({
      releases: z.array(field.id),
      reason: z.string(),
      tether: field.id.optional(),
    }),
  ),
  /** Ends every lease that was due by then, so that a clock set back revives none. */
  'leases.expired': event('custody', z.strictObject({ through_ms: field.count })),
};

export type EventType = keyof typeof EVENTS;
export type Payload<Type extends EventType> = z.infer<(typeof EVENTS)[Type]['schema']>;
export type BudgetCharge = z.infer<typeof charge>;

/** An event that a service wants to write. */
export type Draft = { [Type in EventType]: { type: Type; payload: Payload<Type> } }[EventType];

/** A stream sequence, and an event's place in that block. */
export type Position = readonly [sequence: number, index: number];

export interface Recorded {
  writer: string;
  position: Position;
  timeMs: number;
}

export type EventHandlers = {
  [Type in EventType]?: (payload: Payload<Type>, recorded: Recorded) => void;
};

/** The event's payload, or undefined when it is malformed or not this writer's to write. */
export function decodePayload<Type extends EventType>(
  writer: string,
  { type, payload }: EventText & { type: Type },
): Payload<Type> | undefined {
  const definition = EVENTS[type];
  if (definition.writer === ANY_LENS ? !lensOf(writer) : definition.writer !== writer)
    return undefined;
  try {
    return compiled<z.ZodType>(definition.schema).safeParse(parseCanonicalJson(payload)).data as
      Payload<Type> | undefined;
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}

export type StopOrder = z.infer<typeof stopOrderSchema>;
export type Recovery = z.infer<typeof recoverySchema>;
