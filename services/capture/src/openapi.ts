import {
  ATTACHMENT_SALT_BYTES,
  BOUNDS,
  ENVELOPE_HEADER,
  HEARTBEAT_SUBJECT,
  HTTP_PATHS,
  REFUSAL_STATUS,
  SUBMIT_SUBJECT,
  type RefusalCode,
} from '@aegis/protocol';
import { componentSchemas, jsonText, ref } from './openapi-schemas.ts';

/** What any operation that takes input can be refused with. */
const ANY_CALL: RefusalCode[] = ['malformed', 'too_large', 'unavailable'];
const SIGNED_CALL: RefusalCode[] = [
  ...ANY_CALL,
  'wrong_cell',
  'unknown_agent',
  'bad_signature',
  'clock_skew',
  'revoked',
];
const BYTES = { 'application/octet-stream': {} };
const SALTED = `${ATTACHMENT_SALT_BYTES} bytes of salt, then up to ${BOUNDS.attachmentBytes} bytes of content.`;

export function openApiDocument(): object {
  return {
    openapi: '3.1.0',
    info: {
      title: 'AEGIS cell',
      version: '1',
      description:
        'There is no login: each envelope is signed. docs/http.md says how, and lists every limit. Ignore fields of an answer that you do not know.',
      license: { name: 'Apache-2.0', identifier: 'Apache-2.0' },
    },
    servers: [{ url: '/' }],
    security: [],
    paths: {
      [HTTP_PATHS.submit]: {
        post: {
          operationId: 'submit',
          summary: 'Send an envelope of signed requests',
          description: `The NATS subject ${SUBMIT_SUBJECT} takes and gives the same bodies.`,
          requestBody: { required: true, content: json('Envelope') },
          responses: {
            200: {
              description: 'The envelope is authentic. Each request may still be refused.',
              content: json('Reply'),
            },
            ...refusals([...SIGNED_CALL, 'overloaded']),
          },
        },
      },
      [HTTP_PATHS.heartbeat]: {
        post: {
          operationId: 'heartbeat',
          summary: 'Send an envelope that holds only heartbeats',
          description: `The NATS subject ${HEARTBEAT_SUBJECT} takes and gives the same bodies.`,
          requestBody: { required: true, content: json('Envelope') },
          responses: {
            200: { description: 'The watchdog heard them.', content: replyOf('HeartbeatAnswer') },
            ...refusals(SIGNED_CALL),
          },
        },
      },
      [HTTP_PATHS.stop]: {
        post: {
          operationId: 'stop',
          summary: 'Send an envelope that holds one freeze or one revocation',
          description: 'The AEGIS-key signer and custody each take it on a port of their own too.',
          requestBody: { required: true, content: json('Envelope') },
          responses: {
            200: {
              description: 'It is in force.',
              content: replyOf('FreezeAnswer', 'RevokeAnswer'),
            },
            ...refusals([...SIGNED_CALL, 'forbidden', 'not_found', 'conflict']),
          },
        },
      },
      [HTTP_PATHS.attachments]: {
        put: {
          operationId: 'upload',
          summary: 'Store an attachment under the SHA-256 of the body',
          parameters: [envelopeHeader('upload')],
          requestBody: { required: true, description: SALTED, content: BYTES },
          responses: {
            200: { description: 'It is stored.', content: json('UploadAnswer') },
            ...refusals([...SIGNED_CALL, 'erased']),
          },
        },
        get: {
          operationId: 'download',
          summary: 'Fetch an attachment, as its uploader, an operator or an auditor',
          parameters: [envelopeHeader('download')],
          responses: {
            200: { description: SALTED, content: BYTES },
            ...refusals([...SIGNED_CALL, 'not_found', 'erased']),
          },
        },
      },
      [HTTP_PATHS.ledger]: streamed('ledger', "Read the ledger's messages, byte for byte"),
      [HTTP_PATHS.agentBundle]: streamed(
        'agent_bundle',
        "Read one agent's bundle, line by line",
        'not_found',
      ),
      [HTTP_PATHS.checkToken]: {
        post: {
          operationId: 'checkToken',
          summary: 'Ask whether a leased token is good now, and for what',
          requestBody: { required: true, content: json('TokenQuery') },
          responses: {
            200: { description: 'An unknown token is not active.', content: json('TokenCheck') },
            ...refusals(ANY_CALL),
          },
        },
      },
      [HTTP_PATHS.openApi]: {
        get: {
          operationId: 'describe',
          summary: 'This document',
          responses: {
            200: {
              description: 'OpenAPI 3.1.',
              content: { 'application/json': { schema: { type: 'object' } } },
            },
          },
        },
      },
    },
    components: { schemas: componentSchemas() },
  };
}

function streamed(kind: string, summary: string, ...codes: RefusalCode[]): object {
  return {
    get: {
      operationId: kind,
      summary,
      parameters: [envelopeHeader(kind)],
      responses: {
        200: { description: 'Frames, as docs/http.md defines them.', content: BYTES },
        ...refusals([
          ...SIGNED_CALL,
          'forbidden',
          'overloaded',
          'ledger_shorter',
          'ledger_damaged',
          ...codes,
        ]),
      },
    },
  };
}

function json(name: string): object {
  return { 'application/json': { schema: ref(name) } };
}

function replyOf(...names: string[]): object {
  const answers = { type: 'array', items: { anyOf: names.map(ref) } };
  return {
    'application/json': {
      schema: { type: 'object', required: ['answers'], properties: { answers } },
    },
  };
}

function envelopeHeader(kind: string): object {
  return {
    name: ENVELOPE_HEADER,
    in: 'header',
    required: true,
    description: `An envelope on one line, with one request of kind ${kind}.`,
    schema: jsonText('Envelope'),
  };
}

/** One response for each status, which names the codes that share it. */
function refusals(codes: RefusalCode[]): Record<number, object> {
  return Object.fromEntries(
    codes.map((code) => {
      const status = REFUSAL_STATUS[code];
      const sharing = codes.filter((other) => REFUSAL_STATUS[other] === status);
      return [status, { description: `Refused: ${sharing.join(', ')}.`, content: json('Refused') }];
    }),
  );
}
