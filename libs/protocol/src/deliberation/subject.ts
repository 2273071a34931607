import * as z from 'zod';
import { canonicalJson, utf8Length, type Json } from '@aegis/evidence';
import { text } from './replies.ts';

/** A larger subject is refused, never cut: the part left out could be the dangerous one. */
export const MAX_SUBJECT_BYTES = 24 * 1024;
export const IMAGE_TYPES = ['image/jpeg', 'image/png', 'image/webp'] as const;

export const sha256Hex = z.string().regex(/^[0-9a-f]{64}$/);

export const circumstances = z.strictObject({
  place: text(200).optional(),
  latitude: z.number().min(-90).max(90).optional(),
  longitude: z.number().min(-180).max(180).optional(),
  time: z.iso.datetime({ offset: true }).max(40).optional(),
});

const incident = circumstances
  .extend({
    kind: z.literal('incident'),
    report: text(Infinity).optional(),
    /** The bytes are kept apart from the record. */
    image: z.strictObject({ media_type: z.enum(IMAGE_TYPES), sha256: sha256Hex }).optional(),
  })
  .refine(({ report, image }) => report ?? image, 'an incident needs a report or an image');

// z.json() would copy the value without any key named __proto__, and hide that from the roles.
const json = z.custom<Json>();

const release = z.strictObject({
  kind: z.literal('release'),
  agent: z.string(),
  action: z.string(),
  resource: z.string(),
  params: json.optional(),
  changes: z.array(json).optional(),
  credential: z.string().optional(),
  operation: json.optional(),
  /** The names of its attachments and sensitive parameters, which no model is shown. */
  withheld: z.array(z.string()).optional(),
});

export const subjectSchema = z
  .discriminatedUnion('kind', [incident, release])
  .refine((subject) => utf8Length(canonicalJson(subject)) <= MAX_SUBJECT_BYTES, {
    error: `too large to deliberate on: the limit is ${MAX_SUBJECT_BYTES} bytes`,
    when: ({ issues }) => issues.length === 0,
  });

export type Subject = z.infer<typeof subjectSchema>;
export type Circumstances = z.infer<typeof circumstances>;
