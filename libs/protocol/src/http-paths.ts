export const HTTP_PATHS = {
  submit: '/v1/submit',
  heartbeat: '/v1/heartbeat',
  /** On capture, and on the health ports of the AEGIS-key signer and custody. */
  stop: '/v1/stop',
  attachments: '/v1/attachments',
  ledger: '/v1/ledger',
  agentBundle: '/v1/agent-bundle',
  checkToken: '/v1/tokens/check',
  openApi: '/v1/openapi.json',
} as const;

/** Carries the signed envelope where the body of the request or the response is bytes. */
export const ENVELOPE_HEADER = 'aegis-envelope';

/** A stored attachment is this many bytes of salt, then its content; its name is the SHA-256 of both. */
export const ATTACHMENT_SALT_BYTES = 32;
