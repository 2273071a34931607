export const LENSES = ['policy', 'limits', 'risk'] as const;

const SCREENING_SERVICES = ['lens-policy', 'lens-limits', 'lens-risk'] as const;

/** It has a key in every cell, and runs only where a model is configured. */
export const SWARM_SERVICE = 'lens-swarm';

export const LENS_SERVICES = [...SCREENING_SERVICES, SWARM_SERVICE] as const;

/** Those that run in every cell. */
export const SERVICES = [
  'capture',
  ...SCREENING_SERVICES,
  'quorum',
  'signer-cortex',
  'signer-aegis',
  'custody',
  'tether',
  'rollback',
  'history',
] as const;

/** Every service that has a key. */
export const WRITERS = [...SERVICES, SWARM_SERVICE] as const;

export type ServiceName = (typeof WRITERS)[number];

/** The writers whose events the fold needs, so the least that any reader follows. */
export const STATE_WRITERS = ['capture', 'signer-cortex', 'signer-aegis'] as const;

export const SUBMIT_SUBJECT = 'aegis.v1.submit';

export const HEARTBEAT_SUBJECT = 'aegis.v1.heartbeat';

const LENS_PREFIX = 'lens-';

/** The name that policy and verdicts use for a lens service, or undefined for any other writer. */
export function lensOf(writer: string): string | undefined {
  return writer.startsWith(LENS_PREFIX) ? writer.slice(LENS_PREFIX.length) : undefined;
}

/** Where a service answers another by request and reply. */
export function callSubject(service: string, call: string): string {
  return `aegis.${service}.${call}`;
}
