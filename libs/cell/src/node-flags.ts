import type { ServiceName } from '@aegis/protocol';

/** Flags for each service's `node` process: those under `all`, then the service's own. */
export const NODE_FLAGS: { all: string[] } & Partial<Record<ServiceName, string[]>> = {
  all: [],
};
