import {
  BOUNDS,
  envelopeSchema,
  HTTP_PATHS,
  requestSchema,
  type RequestKind,
} from '@aegis/protocol';
import * as z from 'zod';
import { ANSWERS, refused, tokenCheck } from './openapi-answers.ts';
import { CONSOLE_PURPOSES } from './openapi-console.ts';
import { EVIDENCE_PURPOSES } from './openapi-evidence.ts';
import { HISTORY_PURPOSES } from './openapi-history.ts';
import { LENS_PURPOSES } from './openapi-lenses.ts';

type JsonSchema = z.core.JSONSchema.BaseSchema;

const PURPOSES: Record<RequestKind, string> = {
  release: 'Asks the gate. A `credential` needs a `sealing_key`; `changes` stay under `resource`.',
  record: 'Records what the agent did. An envelope that holds a record holds only records.',
  vote: "An operator's vote on one request hash under one policy version.",
  cancel: 'Withdraws a pending release.',
  report: 'Says how a permitted action went. `done` is final.',
  redeem: 'Spends a permit, once. `proof` is the plain SHA-256 of `permit.request`.',
  show: 'One release from request to outcome, waiting up to `wait_ms` for it to settle.',
  pending: 'A page of the releases that wait for people.',
  state: 'A page of the resources that the signer may read.',
  changes: 'A page of the changes after a revision, each provable against both keys.',
  controls: 'For an operator or auditor: freezes, holds, revocations, tags and the lineage.',
  freeze: `An operator stops releases in a scope. It goes alone to ${HTTP_PATHS.stop}.`,
  revoke: `An operator revokes something for good. It goes alone to ${HTTP_PATHS.stop}.`,
  tether: 'Opens a tether, which is severed after `ttl_ms` without a heartbeat.',
  untether: 'Closes a tether, and so ends its leases.',
  heartbeat: `Keeps a tether alive. It goes to ${HTTP_PATHS.heartbeat}, with a higher \`count\` each time.`,
  renew: "Extends a release's lease, up to its tier's limit.",
  give_back: "Ends a release's lease.",
  leases: 'A page of the live leases, or of the ended ones.',
  tethers: 'A page of the live tethers.',
  plan: 'For an operator: a page of what a rollback would do. It changes nothing.',
  diff: 'For an operator or auditor: a page of what differs between two points.',
  log: "For an operator or auditor: a page of a resource's versions, newest first.",
  ...CONSOLE_PURPOSES,
  ...EVIDENCE_PURPOSES,
  ...HISTORY_PURPOSES,
  ...LENS_PURPOSES,
  next_key: 'An operator has a service make its next key.',
  connect: 'Admits a NATS user.',
  stage_secret: 'An operator seals a secret to custody.',
};

/** Each kind has a `KindRequest`, made from the schema that the door checks with, and a `KindAnswer`. */
export function componentSchemas(): Record<string, JsonSchema> {
  const requests = requestSchema.options.map((option): [string, JsonSchema] => {
    const kind = option.shape.kind.value;
    return [nameOf(kind, 'Request'), { description: PURPOSES[kind], ...jsonSchemaOf(option) }];
  });
  const answers = Object.entries(ANSWERS).map(([kind, schema]): [string, JsonSchema] => [
    nameOf(kind, 'Answer'),
    jsonSchemaOf(schema),
  ]);
  return {
    Envelope: envelope(),
    Request: { oneOf: requests.map(([name]) => ref(name)) },
    ...Object.fromEntries(requests),
    Reply: {
      type: 'object',
      required: ['answers'],
      properties: {
        answers: {
          description: 'For each request, in order: the answer of its kind, or its own refusal.',
          type: 'array',
          items: { anyOf: [...answers.map(([name]) => ref(name)), ref('Refused')] },
        },
      },
    },
    ...Object.fromEntries(answers),
    Refused: jsonSchemaOf(refused),
    TokenQuery: jsonSchemaOf(z.object({ token: z.string() })),
    TokenCheck: jsonSchemaOf(tokenCheck),
  };
}

export function ref(name: string): JsonSchema {
  return { $ref: `#/components/schemas/${name}` };
}

/** Describes a string that holds JSON. */
export function jsonText(name: string): JsonSchema {
  return { type: 'string', contentMediaType: 'application/json', contentSchema: ref(name) };
}

function envelope(): JsonSchema {
  const schema = jsonSchemaOf(envelopeSchema);
  const requests: JsonSchema = {
    description: `Each is the text of one request, hashed as sent. At most ${BOUNDS.requestsPerEnvelope}, unless they are records.`,
    type: 'array',
    minItems: 1,
    maxItems: BOUNDS.recordsPerEnvelope,
    items: jsonText('Request'),
  };
  return { ...schema, properties: { ...schema.properties, requests } };
}

function jsonSchemaOf(schema: z.ZodType): JsonSchema {
  const { $schema, ...rest } = z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    override: ({ jsonSchema, path }) => {
      // A check written as a function has no JSON Schema of its own.
      if (path.join() === 'properties,params') jsonSchema.type = 'object';
      // Many validators misread Unicode property escapes, and would refuse good text.
      if (jsonSchema.pattern?.includes('\\p{')) {
        delete jsonSchema.pattern;
        jsonSchema.description = 'Printable text.';
      }
    },
  });
  return rest;
}

function nameOf(kind: string, suffix: string): string {
  return kind.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase()) + suffix;
}
