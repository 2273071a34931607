import { ChainHeads, type Trust } from '@aegis/evidence';
import type { Store } from './store.ts';

export type { Head } from '@aegis/evidence';

/** The heads of the writers' chains, as part of a reader's snapshot. */
export class Chains extends ChainHeads {
  constructor(trust: Trust, store: Store) {
    super(trust, store.table('chains'));
  }
}
