import type { SERVICES } from '@aegis/protocol';

/** Flags for each service's `node` process: those under `all`, then the service's own. */
export const NODE_FLAGS: { all: string[] } & Partial<Record<(typeof SERVICES)[number], string[]>> =
  {
    all: [],
  };
